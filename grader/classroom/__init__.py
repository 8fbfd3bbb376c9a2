"""A class: marks, gradebooks, pages, the diff and Gradescope."""
