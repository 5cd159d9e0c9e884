"""The database: its tables and migrations, and all that reads or writes them."""
