"""Finds the best changes of split within a window of units.

With e[c, s] the rows of class c that split s has over its target, and t[s] the same for its total:

    score = (sum of e[c, s] ** 2  +  weight * sum of t[s] ** 2) / 2  +  sum of price[u, the split of u]

Let x[u] be unit u's rows by class, and

    <u, v>     = x[u] . x[v]     + weight * size[u] * size[v]
    pull[u, s] = x[u] . e[:, s]  + weight * size[u] * t[s]     + price[u, s]

Then the score changes by

    move(u, b) = pull[u, b] - pull[u, a] + <u, u>       if u moves from split a to split b
    move(u, b) + move(v, a) - 2 <u, v>                  if u in a swaps with v in b
"""

import numpy as np

from splitkeep._base.arrays import Counts, Positions


def best_splits(splits: Positions, products: Counts, pulls: Counts) -> Positions:
    """Makes the move or swap that lowers the score most, while one does, and at most one for each unit.

    Args:
        splits: Each unit's split now.
        products: <u, v> for each pair of units.
        pulls: pull[u, s] for each unit and split.
    """
    splits, everyone = splits.copy(), np.arange(len(splits))
    pulls = pulls.T.copy()  # a line for each split, as whole lines are the quickest to gather and change
    own_products = products.diagonal().copy()
    for _ in everyone:
        moves = pulls + (own_products - pulls[splits, everyone])
        half_swaps = moves.take(splits, axis=0)
        half_swaps -= products
        swaps = half_swaps + half_swaps.T
        mover, destination = divmod(int(moves.T.argmin()), len(moves))
        first, second = divmod(int(swaps.argmin()), len(splits))
        best_move, best_swap = moves.item(destination, mover), swaps.item(first, second)
        if min(best_move, best_swap) >= 0:
            break
        if best_move <= best_swap:
            changes = [(mover, destination)]
        else:
            changes = [(first, splits[second]), (second, splits[first])]
        for unit, split in changes:
            pulls[splits[unit]] -= products[unit]
            pulls[split] += products[unit]
            splits[unit] = split
    return splits
