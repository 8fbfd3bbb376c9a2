"""The commands of an instructor or an exercise author."""
