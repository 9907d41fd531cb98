"""The intermediate representation, and the analyses that every pass shares."""
