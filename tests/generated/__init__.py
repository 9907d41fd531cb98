"""Generated Stan programs, and the comparisons that judge the compiler on them."""
