"""Entry points that run a program's terms in other ways than summing them: unit by unit, or as draws."""
