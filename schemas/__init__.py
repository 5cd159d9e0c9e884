"""Typed events, their Avro schemas and the codec."""
