"""The local builder: rules from provisions, by the grammar of plan language and with no LLM."""
