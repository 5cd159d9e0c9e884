"""PDF pages in, paragraphs and table rows out."""
