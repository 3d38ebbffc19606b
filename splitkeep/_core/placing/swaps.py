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
    splits, pulls, everyone = splits.copy(), pulls.copy(), np.arange(len(splits))
    own_products = products.diagonal()[:, np.newaxis]
    overlaps = 2 * products
    for _ in everyone:
        moves = pulls - pulls[everyone, splits, np.newaxis] + own_products
        to_each_others = moves[:, splits]
        swaps = to_each_others + to_each_others.T - overlaps
        mover, destination = divmod(int(moves.argmin()), moves.shape[1])
        first, second = divmod(int(swaps.argmin()), len(splits))
        if min(moves[mover, destination], swaps[first, second]) >= 0:
            break
        if moves[mover, destination] <= swaps[first, second]:
            changes = [(mover, destination)]
        else:
            changes = [(first, splits[second]), (second, splits[first])]
        for unit, split in changes:
            pulls[:, splits[unit]] -= products[unit]
            pulls[:, split] += products[unit]
            splits[unit] = split
    return splits
