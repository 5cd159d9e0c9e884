"""From a verdict to what a reviewer reads: quotations, a summary and questions."""
