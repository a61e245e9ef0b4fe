"""`python -m symprob`."""

from symprob.cli import run

raise SystemExit(run())
