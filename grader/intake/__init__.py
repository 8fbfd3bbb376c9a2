"""From downloads, files and notebooks to someone's code."""
