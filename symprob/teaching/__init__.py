"""What a teacher adds to an answer: marks on a derivation, and worked solutions."""
