"""Near-duplicate vectors, beside faiss."""

import numpy as np
from copies import by_splitkeep, units_of
from harness import Contender, Race, job


@job("find vectors of 384 numbers at cosine 0.95", None, 100_000, None, must=5, aim=12)
def near_vectors(rows, folder):
    import faiss

    vectors = np.random.default_rng(0).standard_normal((rows, 384), np.float32)
    originals, copies = np.arange(2000), np.arange(rows - 2000, rows)
    faiss.normalize_L2(vectors)
    aside = vectors[copies] - vectors[originals] * np.vecdot(vectors[copies], vectors[originals])[:, None]
    faiss.normalize_L2(aside)
    vectors[copies] = 0.955 * vectors[originals] + np.sqrt(1 - 0.955**2) * aside

    def build():
        index = faiss.index_factory(384, "IVF512,Flat", faiss.METRIC_INNER_PRODUCT)
        index.cp.niter = 5
        index.train(vectors[: 40 * 512])
        index.add(vectors)
        return index

    def search(index, probes, queries):
        index.nprobe = probes
        limits, _, found = index.range_search(vectors[queries], 0.95)
        return units_of(np.c_[np.repeat(queries, np.diff(limits).astype(int)), found], rows)

    def check(units):
        found = np.mean(units[originals] == units[copies])
        return found >= 0.99 and f"found {found:.1%}"

    trial = build()  # faiss gets the fewest probes that find enough, and is not charged for learning that
    probes = next(count for count in range(1, 513) if check(search(trial, count, np.r_[originals, copies])))
    peer = Contender(lambda: search(build(), probes, np.arange(rows)), check)
    return Race(Contender(lambda: by_splitkeep(vectors, 0.95), check), {f"faiss IVF, {probes} probes": peer})
