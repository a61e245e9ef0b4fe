"""`python -m symprob`."""

from symprob.cli import main

raise SystemExit(main())
