"""The cross-encoder, which reranks the best few clauses, on a CPU or a GPU."""
