"""Everything that touches the user's data: objects in memory, files and folders."""
