"""The student's side: loads their file, runs probes on it, and sends back plain data."""
