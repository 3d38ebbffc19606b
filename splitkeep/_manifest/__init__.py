"""The stored pins: what they are, how they change, and how they are read and written safely."""
