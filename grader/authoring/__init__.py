"""Writing a course, testing its checks, and handing it out."""
