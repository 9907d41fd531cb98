"""What compiled code needs from the host: memory, symbols, interruption and the disk cache."""
