"""Kafka's clients, and the runtime that polls, produces and commits."""
