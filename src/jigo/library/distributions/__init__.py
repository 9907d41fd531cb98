"""Stan's distributions."""
