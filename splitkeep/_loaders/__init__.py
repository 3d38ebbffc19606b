"""Order, batches, ranks and state for every loader. All that a forked worker runs is plain NumPy.

A `Schedule` says which rows go in which batch, and a `Plan` is its answer for the rest of one epoch. A
`Reader` turns a plan into batches, from one `Feed` for each column. A `Cursor` remembers the position.
"""
