"""The prompt: entries that are kept whole and can be taken back, and the line editor."""
