"""One quantity's distribution, its modes and its intervals."""
