"""Order, batches, ranks and state for every loader, in NumPy alone: Polars hangs in a forked worker."""
