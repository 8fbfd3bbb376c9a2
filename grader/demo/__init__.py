"""`grade demo`: the student's own functions at work, with pictures."""
