"""The review console: a queue of answers, the plan beside each one, and what reviewers make of them."""
