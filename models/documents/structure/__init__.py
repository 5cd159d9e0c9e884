"""Headings, lists and the other structure of a flow of paragraphs."""
