"""Consulting a base: results, their explanations, and the choice of the next question."""
