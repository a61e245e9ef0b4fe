"""Text to a frozen tree with spans, and back to canonical text and LaTeX. Nothing here knows what a name stands for."""
