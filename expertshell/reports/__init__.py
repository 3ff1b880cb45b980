"""Measuring rule bases and the methods that learn them. Results are records first, text second."""
