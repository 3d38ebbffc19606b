"""The splits as files for other tools."""
