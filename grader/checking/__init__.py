"""The run of one exercise: its cases, points and diagnosis."""
