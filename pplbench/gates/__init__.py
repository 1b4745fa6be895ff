"""Pure functions from numbers to verdicts."""
