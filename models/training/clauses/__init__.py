"""Training the clause model."""
