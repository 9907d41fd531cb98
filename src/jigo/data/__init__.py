"""Files, frames and mappings to named arrays."""
