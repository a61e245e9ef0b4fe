"""The local page on which a person decides the marks that are in doubt."""
