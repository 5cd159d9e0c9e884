"""A payer's lists and medical policies: reading them, and laying them over a plan's answer."""
