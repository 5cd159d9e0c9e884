"""X12 claims and requests for review."""
