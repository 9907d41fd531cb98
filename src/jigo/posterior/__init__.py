"""A fit's values: draws, diagnostics and storage."""
