"""Claim and code files in, requests out."""
