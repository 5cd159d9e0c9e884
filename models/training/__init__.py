"""Training and evaluating the models, from labels. Nothing here is needed to answer a request."""
