"""What a model's priors are, and how much its posterior owes to them."""
