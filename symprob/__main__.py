"""`python -m symprob`."""

from symprob.apps.cli import as_process

raise SystemExit(as_process())
