"""The public fronts: models, fits, loading and comparison."""
