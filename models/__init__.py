"""The reasoning, with no Kafka."""
