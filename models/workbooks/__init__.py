"""Workbooks: XLSX, and the XLS, XLSB and ODS that the same library reads."""
