"""Plan documents in, provisions out."""
