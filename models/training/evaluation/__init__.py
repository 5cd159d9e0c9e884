"""Scoring a retriever against labels."""
