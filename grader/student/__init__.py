"""The commands of a student's loop."""
