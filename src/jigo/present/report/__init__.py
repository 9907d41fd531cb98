"""One self-contained HTML page that says all that a reader needs to judge a fit and to repeat it."""
