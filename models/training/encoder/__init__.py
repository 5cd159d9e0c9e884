"""Training a retriever on labels."""
