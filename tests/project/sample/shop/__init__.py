"""A shop, small enough to read."""
