"""Managing plans, for the command line and the console alike: reading, publishing, and the grid as a sheet."""
