"""Stan's functions, densities and transforms."""
