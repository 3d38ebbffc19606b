"""A folder as a table of its files."""
