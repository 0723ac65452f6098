"""Products whose matrix or operands have more than 2^31 values. They need 100 GB on the GPU."""

import itertools
import unittest

import torch

import spbench


def whole_numbers(*shape):
    return torch.empty(shape, device="cuda").random_(-3, 4)


class Beyond32Bits(unittest.TestCase):
    def check_band(self, rows, width, nrhs):
        """Row i has the columns from i on."""
        torch.manual_seed(1)
        torch.cuda.empty_cache()
        values, x = whole_numbers(rows, width), whole_numbers(rows + width - 1, nrhs)
        expected = torch.zeros((rows, nrhs), device="cuda")
        for k in range(width):
            expected.addcmul_(values[:, k, None], x[k : k + rows])
        columns = torch.arange(len(x), device="cuda").unfold(0, width, 1).flatten()
        offsets = torch.arange(rows + 1, device="cuda") * width
        a = torch.sparse_csr_tensor(offsets, columns, values.flatten(), (rows, len(x)))
        operands = {"row": x, "col": x.T.contiguous().T}
        for name, layout in itertools.product(("csr", "tuned"), operands):
            with self.subTest(format=name, layout=layout):
                y = spbench.plan(a, format=name) @ operands[layout]
                self.assertTrue(torch.equal(y, expected))
                del y

    def test_the_matrix(self):
        self.check_band(rows=2**25 + 7, width=65, nrhs=4)

    def test_x_and_y(self):
        self.check_band(rows=2**22 + 4099, width=3, nrhs=512)


if __name__ == "__main__":
    unittest.main()
