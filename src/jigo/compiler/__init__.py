"""From a structured IR to machine code, with differentiation; knows no statistics."""
