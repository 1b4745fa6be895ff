"""Takes a cell to an outcome, and two executions of a cell to a comparison. It knows no pytest."""
