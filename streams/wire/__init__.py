"""Events as the bytes of records."""
