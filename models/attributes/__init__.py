"""Yes/no facts about procedure codes, and the words that plans use for them."""
