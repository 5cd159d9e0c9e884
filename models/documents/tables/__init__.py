"""Tables: what each column holds, and each row as one piece."""
