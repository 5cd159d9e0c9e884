"""The plans and rule sets that have been published."""
