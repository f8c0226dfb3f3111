"""The search for the best plan, in row numbers and flat arrays."""
