"""Methods that turn a bound model into a posterior."""
