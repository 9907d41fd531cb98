"""From a checked program to the compiler's IR."""
