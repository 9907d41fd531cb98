"""Errors, and wording in English and Japanese."""
