"""Rules out of trained models: by asking them, or by reading their weights and nodes."""
