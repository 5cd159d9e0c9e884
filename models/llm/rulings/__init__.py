"""One ruling for each kind of service: the kinds, the provisions that each is shown, and the rules that result."""
