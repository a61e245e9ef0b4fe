"""Drawings, as SVG strings made with no outside program."""
