"""One file for each public call, and what they share. They only wire the other parts together."""
