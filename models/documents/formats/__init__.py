"""Each file format, read into paragraphs and table rows."""
