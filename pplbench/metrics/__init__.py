"""Pure functions from draws to numbers."""
