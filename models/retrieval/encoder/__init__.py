"""The cross-encoder, which takes a second look at the best few clauses, on a CPU or a GPU."""
