"""Topics, the runtime, the three agents and their metrics."""
