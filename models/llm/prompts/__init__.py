"""What the LLM is told, the forms that it fills in, and the checks on its answers."""
