"""Large matrices, each built the way an application builds it. `shrink` divides its entries."""

import numpy as np
import scipy.sparse as sp  # type: ignore[import-untyped]
from numpy.random import Generator
from parts import (
    Sparse,
    csr,
    elasticity_matrix,
    graph,
    mesh,
    mirrored,
    pattern,
    permuted,
    rcm_rank,
    side,
    stencil,
    stiffness,
    zipf,
)
from scipy.spatial import cKDTree  # type: ignore[import-untyped]


def elasticity(rng: Generator, shrink: int) -> Sparse:
    """Linear tetrahedra, RCM order. Sliding supports remove unknowns, so blocks are not aligned."""
    a, points = elasticity_matrix(rng, 280_000 // shrink)
    free = np.flatnonzero((points > 0.02).ravel())
    return a[free][:, free]


def poisson_unordered(rng: Generator, shrink: int) -> Sparse:
    """Linear triangles, nodes in the order in which they were drawn."""
    points, triangles = mesh(rng, 2_500_000 // shrink, 2)
    return stiffness(points, triangles.simplices)


def finite_volume(rng: Generator, shrink: int) -> Sparse:
    """Upwind convection and diffusion between tetrahedra, RCM order; not symmetric."""
    neighbours = mesh(rng, 600_000 // shrink, 3)[1].neighbors
    cell, face = np.nonzero(neighbours >= 0)
    a = csr(cell, neighbours[cell, face], -rng.random(len(cell)), (len(neighbours),) * 2)
    a = (a - sp.diags(np.asarray(a.sum(1)).ravel() * 1.01)).tocsr()
    return permuted(a, rcm_rank(a))


def hpcg(rng: Generator, shrink: int) -> Sparse:
    """The 27-point operator of the HPCG benchmark: two distinct values."""
    return stencil(side(128**3 // shrink, 3), 26, -1)


def kkt(rng: Generator, shrink: int) -> Sparse:
    """The saddle-point system of a PDE-constrained optimisation problem."""
    j = stencil(side(90**3 // shrink, 3), 26, -1)
    j.data *= rng.random(j.nnz) + 0.5
    return sp.bmat([[sp.diags(rng.random(j.shape[0]) + 1), j.T], [j, None]], "csr")


def spin_chain(rng: Generator, shrink: int) -> Sparse:
    """The Heisenberg ring with no net magnetisation: few distinct values, far-apart columns."""
    sites = 24 - int(np.log2(shrink))
    every = np.arange(1 << sites, dtype=np.int32)
    states = every[sum(every >> i & 1 for i in range(sites)) == sites // 2]
    every[states] = np.arange(len(states))
    tails, heads = [], []
    for i in range(sites):
        pair = 1 << i | 1 << (i + 1) % sites
        tails.append(np.flatnonzero((states & pair != 0) & (states & pair != pair)))
        heads.append(every[states[tails[-1]] ^ pair])
    rows, cols = np.concatenate(tails), np.concatenate(heads)
    a = csr(rows, cols, np.full(len(rows), 0.5), (len(states),) * 2)
    return (a + sp.diags(sites / 4 - np.diff(a.indptr) / 2)).tocsr()


def circuit(rng: Generator, shrink: int) -> Sparse:
    """Short local rows, wires of every length, and a few supply nets that reach everywhere."""
    n = 4_000_000 // shrink
    tails = rng.integers(n, size=2 * n)
    heads = (tails + np.exp(rng.random(2 * n) ** 3 * np.log(n)).astype(int)) % n
    nets = rng.integers(n, size=200)[zipf(rng, 200, n // 2, 1.3)]
    a = (
        graph(np.r_[tails, nets], np.r_[heads, rng.integers(n, size=n // 2)], n) + sp.eye(n)
    ).tocsr()
    a.data = rng.standard_normal(a.nnz)
    return a


def web(rng: Generator, shrink: int) -> Sparse:
    """A crawl in URL order: pages share their site's menu, link nearby and cite popular pages."""
    n = 2_500_000 // shrink
    starts = np.unique(
        np.r_[0, np.cumsum(np.minimum(rng.pareto(1.0, n) * 10 + 1, n / 50)).astype(int)]
    )
    site = np.searchsorted(starts, np.arange(n), "right") - 1
    menu = np.minimum(rng.pareto(1.5, len(starts)) * 8, 500).astype(int)[site]
    tails = np.repeat(np.arange(n), menu)
    heads = starts[site[tails]] + np.arange(len(tails)) - np.repeat(np.cumsum(menu) - menu, menu)
    near, far = rng.integers(n, size=4 * n), rng.integers(n, size=n)
    heads = np.r_[
        heads, near + rng.integers(-200, 200, 4 * n), rng.permutation(n)[zipf(rng, n, n, 0.9)]
    ]
    return pattern(csr(np.r_[tails, near, far], heads % n, np.ones(len(heads)), (n, n)))


def geometric(rng: Generator, shrink: int) -> Sparse:
    """A random geometric graph, numbered in strips."""
    n = 2**21 // shrink
    points, radius = rng.random((n, 2)), 0.55 * np.sqrt(np.log(n) / n)
    points = points[np.lexsort((points[:, 0], points[:, 1] // radius))]
    pairs = cKDTree(points).query_pairs(radius, output_type="ndarray")
    return graph(pairs[:, 0], pairs[:, 1], n)


def counts(rng: Generator, shrink: int) -> Sparse:
    """Cells by genes, or documents by words: tall, small integers, popular columns."""
    rows, cols = 60_000 // shrink, 30_000
    row = np.repeat(np.arange(rows), rng.lognormal(6.8, 0.6, rows).astype(int))
    return csr(
        row, rng.permutation(cols)[zipf(rng, cols, len(row), 1.0)], np.ones(len(row)), (rows, cols)
    )


def pruned(rng: Generator, shrink: int) -> Sparse:
    """A network's layer with nine tenths of its weights pruned by magnitude."""
    rows, cols = side(8192**2 // shrink, 2), side(24576**2 // shrink, 2)
    w = rng.standard_normal((rows, cols), np.float32) * rng.lognormal(0, 0.2, (rows, 1)).astype(
        np.float32
    )
    return sp.csr_matrix(np.where(np.abs(w) > 1.7, w, 0)).astype(np.float64)


def multigrid(rng: Generator, shrink: int) -> Sparse:
    """The first coarse operator of smoothed aggregation on an unstructured mesh."""
    points, tetrahedra = mesh(rng, 600_000 // shrink, 3)
    a, n = stiffness(points, tetrahedra.simplices), len(points)
    seeds = points[: n // 6]
    seeds = seeds[np.lexsort((seeds * side(n / 6, 3)).astype(int).T)]
    p = csr(np.arange(n), cKDTree(seeds).query(points)[1], np.ones(n), (n, len(seeds)))
    p = p - sp.diags(0.67 / a.diagonal()) @ a @ p
    return mirrored(p.T @ (a @ p))


GENERATED = [
    elasticity,
    poisson_unordered,
    finite_volume,
    hpcg,
    kkt,
    spin_chain,
    circuit,
    web,
    geometric,
    counts,
    pruned,
    multigrid,
]
