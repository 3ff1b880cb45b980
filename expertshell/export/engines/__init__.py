"""Each export, run in its own engine."""
