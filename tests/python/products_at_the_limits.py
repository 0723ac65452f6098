"""Products at the limits of a GPU's memory and of 32 bits. They need the GPU to themselves."""

import contextlib
import unittest

from support import installed

import spbench

cupy, torch = installed("cupy"), installed("torch")
cupy_sparse = cupy and installed("cupyx.scipy.sparse")
MIB = 1 << 20


def full_csr(rows, cols):
    columns = cupy.arange(rows * cols, dtype="i") % cols
    offsets = cupy.arange(rows + 1, dtype="i") * cols
    return cupy_sparse.csr_matrix((cupy.ones(rows * cols), columns, offsets), shape=(rows, cols))


@contextlib.contextmanager
def leaving_free(bytes_left):
    cupy.get_default_memory_pool().free_all_blocks()
    hog = cupy.cuda.runtime.malloc(cupy.cuda.runtime.memGetInfo()[0] - bytes_left)
    try:
        yield
    finally:
        cupy.cuda.runtime.free(hog)


@unittest.skipUnless(cupy, "needs CuPy")
class Memory(unittest.TestCase):
    def test_a_c_that_does_not_fit(self):
        a, b = full_csr(200_000, 1), full_csr(1, 200_000)
        message = r"C has 40,000,000,000 entries: .* needs 640[.0]* GB"
        with self.assertRaisesRegex(spbench.NoMemoryError, message):
            spbench.product(a, b)
        self.assertEqual(spbench.product(b, a).result().data.tolist(), [200_000])

    def test_a_workspace_that_does_not_fit(self):
        """A's copy and C each take 4 bytes a row, and tables for all rows would take 18."""
        rows, gap = 64 * MIB, 1024
        values = cupy.arange(rows // gap, dtype="d")
        offsets = (cupy.arange(rows + 1, dtype="i") + (gap - 1)) // gap
        a = cupy_sparse.csr_matrix((values, values.astype("i") % 2, offsets), shape=(rows, 2))
        b = full_csr(2, 3)
        spbench.product(b, full_csr(3, 2)).update(b, None)  # The GPU's code takes memory too.
        with leaving_free(14 * rows):
            p = spbench.product(a, b)
        for scale in (1, 2):
            c = p.result()
            self.assertTrue(cupy.array_equal(c.indptr, 3 * offsets))
            self.assertTrue(cupy.array_equal(c.indices, cupy.arange(3 * len(values)) % 3))
            self.assertTrue(cupy.array_equal(c.data, scale * cupy.repeat(values, 3)))
            p.update(None, 2 * b)


@unittest.skipUnless(torch, "needs PyTorch")
class Beyond32Bits(unittest.TestCase):
    def test_c_times_x_is_a_times_b_x(self):
        """C and its copy take 52 GB. All numbers are whole and small, so every sum is exact."""
        side, batch = 46_500, 1500
        torch.manual_seed(1)
        a, b, x = (
            torch.empty(shape, device="cuda").random_(1, 4)
            for shape in ((side, 2), (2, side), side)
        )
        p = spbench.product(a.to_sparse_csr(), b.to_sparse_csr())
        self.addCleanup(torch.cuda.empty_cache)
        for left in (a, 4 - a):
            if left is not a:
                p.update(left.to_sparse_csr(), None)
            c = p.result()
            self.assertGreater(p.nnz, 2**31)
            offsets = torch.arange(side + 1, device="cuda") * side
            self.assertTrue(torch.equal(c.crow_indices(), offsets))
            columns, values = c.col_indices().view(side, side), c.values().view(side, side)
            y = [
                (values[i : i + batch] * x[columns[i : i + batch]]).sum(1)
                for i in range(0, side, batch)
            ]
            self.assertTrue(torch.equal(torch.cat(y), (left * (b * x).sum(1)).sum(1)))
            del c, columns, values


if __name__ == "__main__":
    unittest.main()
