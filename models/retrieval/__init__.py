"""The cross-encoder that ranks a plan's provisions for a code."""
