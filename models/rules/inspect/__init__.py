"""Looking at what a rule set says: its grid, its faults, and how it differs from another."""
