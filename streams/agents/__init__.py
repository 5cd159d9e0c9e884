"""The scorer, the rule builder and the inference agent, and the process that runs one."""
