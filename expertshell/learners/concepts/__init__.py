"""Concepts learned one example at a time: Mitchell's version space and Winston's W."""
