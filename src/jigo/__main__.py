"""`python -m jigo`."""

from jigo.cli.main import main

raise SystemExit(main())
