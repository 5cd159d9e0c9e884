"""Small BERT encoders, which the clause model and the retriever both run: their files, weights and CPU graph."""
