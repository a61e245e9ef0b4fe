"""When a number that was written may stand for another value."""
