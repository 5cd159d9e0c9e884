"""Labels, read from their files and tied to the provisions of their plans."""
