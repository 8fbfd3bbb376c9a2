"""Gradlings, a self-grading PyTorch workbook."""
