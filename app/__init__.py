"""Plan language and rules for procedure codes, for a human reviewer."""
