"""Runs the checks against a worker and reaches the verdict. Never runs a student's code."""
