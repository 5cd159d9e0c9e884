"""The LLM builder: attributes once for each code, rules once for each plan."""
