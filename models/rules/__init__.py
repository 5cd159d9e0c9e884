"""Rules as data: building, evaluating and checking them."""
