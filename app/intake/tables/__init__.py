"""CSV files and workbooks: where the headings are, what they name, and the codes in each row."""
