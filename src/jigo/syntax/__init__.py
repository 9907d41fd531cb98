"""Stan text to syntax tree."""
