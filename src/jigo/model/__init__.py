"""Type checking, terms, lowering and data binding of Stan programs."""
