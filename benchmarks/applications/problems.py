"""The assembled matrices, each as its software hands it over. `shrink` divides its entries."""

# mypy: disable-error-code="import-untyped, import-not-found, no-untyped-call"

import math
import multiprocessing
import os
from typing import Any

import numpy as np
import pyamg
import scipy.sparse as sp
import skfem
from parts import Array, Sparse
from skfem.helpers import curl, dot, grad
from skfem.models.elasticity import lame_parameters, linear_elasticity
from skfem.models.general import divergence
from skfem.models.poisson import laplace, mass, vector_laplace
from sklearn.neighbors import kneighbors_graph

Mesh = Any  # scikit-fem comes without types.

# The pieces and the order of their sums decide the last bits of the values.
PIECES = 16
MOST_WORKERS = 8

# A form cannot be pickled, so the forked workers inherit it here.
assembly: dict[str, Any] = {}


def assemble_piece(cells: Array) -> Sparse:
    return assembly["form"].assemble(skfem.Basis(elements=cells, **assembly["basis"]))


def assemble(form: Any, mesh: Mesh, element: Any, order: int) -> Sparse:
    """Assembles the mesh in pieces, which bounds the memory and keeps several cores busy."""
    basis = {"mesh": mesh, "elem": element, "intorder": order, "disable_doflocs": True}
    assembly.update(form=form, basis=basis | {"dofs": skfem.Dofs(mesh, element)})
    workers = min(MOST_WORKERS, len(os.sched_getaffinity(0)))
    with multiprocessing.get_context("fork").Pool(workers) as pool:
        pieces = pool.map(assemble_piece, np.array_split(np.arange(mesh.nelements), PIECES), 1)
    while len(pieces) > 1:
        pieces = [a + b for a, b in zip(pieces[::2], pieces[1::2], strict=True)]
    return pieces[0]


def part_of_mesh(points: Array, cells: Array, shrink: int) -> Mesh:
    """Keeps one part in `shrink` of the cells, from one end of the first axis."""
    if len(cells) // shrink < PIECES:
        raise ValueError(f"fewer than {PIECES} cells are left")
    mesh: Mesh = skfem.MeshTet(np.ascontiguousarray(points.T), np.ascontiguousarray(cells.T))
    if shrink == 1:
        return mesh
    return mesh.restrict(np.argsort(mesh.p[0, mesh.t[0]])[: mesh.nelements // shrink])


def heat_p2(mesh: Mesh) -> Sparse:
    """Conduction with quadratic tetrahedra."""
    return assemble(laplace, mesh, skfem.ElementTetP2(), 2)


def heat_refined(mesh: Mesh) -> Sparse:
    """Conduction with linear tetrahedra, on the mesh refined once."""
    return assemble(laplace, mesh.refined(), skfem.ElementTetP1(), 1)


def solid_refined(mesh: Mesh) -> Sparse:
    """Steel with linear tetrahedra, on the mesh refined once."""
    form = linear_elasticity(*lame_parameters(2.1e5, 0.3))
    return assemble(form, mesh.refined(), skfem.ElementVector(skfem.ElementTetP1()), 1)


def maxwell(mesh: Mesh) -> Sparse:
    """Edge elements, on the mesh refined once."""
    form = skfem.BilinearForm(lambda u, v, _: dot(curl(u), curl(v)) + 0.01 * dot(u, v))
    return assemble(form, mesh.refined(), skfem.ElementTetN0(), 2)


def transport(mesh: Mesh) -> Sparse:
    """Convection and diffusion with quadratic tetrahedra; not symmetric."""

    def integrand(u: Any, v: Any, w: Any) -> Any:
        return dot(grad(u), grad(v)) + (w.x[1] * grad(u)[0] - w.x[0] * grad(u)[1]) * v / 50

    return assemble(skfem.BilinearForm(integrand), mesh, skfem.ElementTetP2(), 2)


def neighbours(mesh: Mesh) -> Sparse:
    """scikit-learn's graph of the refined mesh's nodes, with the distances to the nearest 30."""
    return kneighbors_graph(mesh.refined().p.T, 30, mode="distance")


def bricks(shrink: int) -> Sparse:
    """Conduction on a uniform grid of bricks: a constant stencil, but for rounding."""
    n = round((600_000 / shrink) ** (1 / 3))
    axes = np.linspace(0, 3, 2 * n), np.linspace(0, 1, n), np.linspace(0, 0.7, n // 2)
    return assemble(laplace, skfem.MeshHex.init_tensor(*axes), skfem.ElementHex1(), 3)


def stokes(shrink: int) -> Sparse:
    """Taylor-Hood elements on an L-shaped channel, refined uniformly."""
    mesh = skfem.MeshTri.init_lshaped().refined(8 - round(math.log(shrink, 4)))
    velocity = skfem.Basis(mesh, skfem.ElementVector(skfem.ElementTriP2()), intorder=2)
    pressure = velocity.with_element(skfem.ElementTriP1())
    b = divergence.assemble(velocity, pressure)
    blocks = [[vector_laplace.assemble(velocity), -b.T], [-b, 1e-6 * mass.assemble(pressure)]]
    return sp.bmat(blocks, "csr")


def coarse(shrink: int) -> Sparse:
    """PyAMG's first coarse operator for a 3-D Poisson problem."""
    n = round((150**3 / shrink) ** (1 / 3))
    poisson = pyamg.gallery.poisson((n, n, n), format="csr")
    np.random.seed(1)  # PyAMG estimates a spectral radius from NumPy's global generator.
    return pyamg.smoothed_aggregation_solver(poisson, max_levels=2).levels[1].A


def plate(shrink: int) -> Sparse:
    """PyAMG's own plane-strain example."""
    n = round((800**2 / shrink) ** 0.5)
    return pyamg.gallery.linear_elasticity((n, n), format="csr")[0]


# The slowest come first, so that the others run beside them.
ON_MESH = [solid_refined, maxwell, heat_p2, heat_refined, transport, neighbours]
WITHOUT_MESH = [bricks, stokes, coarse, plate]
