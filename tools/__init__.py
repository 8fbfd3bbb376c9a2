"""For the maintainers: the answer bank, mutation testing and the benchmark."""
