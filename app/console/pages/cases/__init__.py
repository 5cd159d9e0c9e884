"""A case: its page, and the reviews that are sent from it."""
