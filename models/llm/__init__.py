"""Rules and attributes written by an LLM: once for each plan or code, and never while a request waits."""
