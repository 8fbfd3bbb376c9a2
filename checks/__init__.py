"""One module an exercise: its checks, named mistakes and hints."""
