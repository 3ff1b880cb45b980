"""The forward-chaining engine: one case on an index of the rules, or a table in bulk."""
