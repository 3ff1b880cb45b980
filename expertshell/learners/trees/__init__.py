"""Decision trees: one grower, and the criteria, tests, orders of growth and stops that vary it."""
