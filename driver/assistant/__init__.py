"""The chat that the Manager and the occupants have with a model."""
