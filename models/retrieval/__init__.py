"""Ranking a plan's clauses for a kind of service."""
