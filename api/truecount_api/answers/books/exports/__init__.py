"""A statement as a file: a page to print, or a workbook."""
