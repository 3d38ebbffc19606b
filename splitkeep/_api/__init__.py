"""The public calls. They only wire the other parts together."""
