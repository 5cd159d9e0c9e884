"""From the rules that bear on a request to a verdict."""
