"""A file as a table, with one reader for each format."""
