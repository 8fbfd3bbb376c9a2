"""What the checks of several exercises have in common."""
