"""`python -m symprob`."""

from symprob.cli import as_process

raise SystemExit(as_process())
