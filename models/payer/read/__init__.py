"""A list or policy in, its listings and criteria out."""
