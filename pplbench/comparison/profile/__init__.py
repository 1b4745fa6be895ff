"""Where a regression lies: a profile of each side, and their difference."""
