"""Ready rule bases."""
