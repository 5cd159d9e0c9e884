"""Training the boosted trees that rank clauses, choose an indication and give its confidence."""
