"""Writing rules from typed clauses."""
