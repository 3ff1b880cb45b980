"""Compact: a strong teacher's accuracy in a short ordered list of rules."""
