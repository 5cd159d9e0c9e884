"""Between the database and the topics: answers come in, and reviews go out."""
