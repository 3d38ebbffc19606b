"""Keys, units and placing. Pure: nothing here reads or writes a file."""
