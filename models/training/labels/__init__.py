"""Labels: their files, and the clauses of a plan that they point to."""
