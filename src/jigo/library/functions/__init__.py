"""Stan's built-in functions and operators; importing a module registers them."""
