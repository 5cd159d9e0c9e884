"""Answers as columns, and those columns added to the file that the lines came in."""
