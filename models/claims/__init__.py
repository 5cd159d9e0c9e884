"""What a line's own history and the rest of its claim add to an answer."""
