"""Generated scans for the tests of cohorts."""

import numpy as np
import walkvec as wv

QUICK = {"num_walks": 40, "dimensions": 8, "seed": 1}


def person(seed, session=0, regions=16):
    own, noise = (
        wv.datasets.synthetic_connectome(regions=regions, modules=2, seed=s).to_numpy()
        for s in (seed, 1000 + 2 * seed + session)
    )
    return 5 * own + noise


def noise(rng, spread, size=(), regions=16):
    """Symmetric log-normal factors of mean 1."""
    normal = np.triu(rng.normal(size=(*size, regions, regions)), 1)
    return np.exp(spread * (normal + normal.swapaxes(-1, -2)) - spread**2 / 2)


def strengthened(factor, regions=16):
    """Factors that change half of the edges of region 3: those to the even regions."""
    factors = np.ones((regions, regions))
    factors[3, ::2] = factors[::2, 3] = factor
    return factors
