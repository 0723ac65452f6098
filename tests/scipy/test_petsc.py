"""PETSc's binary matrices, written and read here with NumPy."""

import math

import numpy as np
import scipy.sparse as sp
from harness import Case, random_matrix

MATRIX, VECTOR = 1211216, 1211214
A = random_matrix(1)


def integers_of(a):
    return [MATRIX, *a.shape, a.nnz, *np.diff(a.indptr), *a.indices]


def petsc(a, integer="i4", **changes):
    integers = integers_of(a)
    places = {"rows": 1, "nnz": 3, "length": 4, "column": 4 + a.shape[0]}
    for name, value in changes.items():
        integers[places[name]] = value
    values = a.data.astype(a.dtype.newbyteorder(">"))
    return np.array(integers, ">" + integer).tobytes() + values.tobytes()


def vector(length, dtype, integer="i4"):
    return np.array([VECTOR, length], ">" + integer).tobytes() + np.ones(length, dtype).tobytes()


def quadruples(a, low_bits=0):
    def quadruple(value):
        fraction, exponent = math.frexp(abs(value))
        bits = (value < 0) << 127 | (exponent + 16382) << 112 | int(fraction * 2**113) - 2**112
        return (bits | low_bits).to_bytes(16, "big")

    return np.array(integers_of(a), ">i4").tobytes() + b"".join(map(quadruple, a.data.tolist()))


def laplacian(scale=1.0, dtype="f8"):
    return sp.csr_array((scale * (2 * np.eye(8) - np.eye(8, k=1) - np.eye(8, k=-1))).astype(dtype))


class Petsc(Case):
    def test_each_width_alone_and_before_vectors(self):
        for dtype, name in ("f4", "f32"), ("f8", "f64"), ("c16", "c128"):
            for integer, vectors in ("i4", 0), ("i8", 0), ("i4", 2), ("i8", 1):
                with self.subTest(dtype=dtype, integer=integer, vectors=vectors):
                    a = random_matrix(2, dtype=dtype)
                    content = petsc(a, integer) + vectors * vector(12, dtype, integer)
                    self.assertIn(f"are {name}", self.assert_reads(content, a, name="a.mat"))

    def test_a_vector_that_makes_doubles_look_complex(self):
        self.assert_reads(petsc(A) + vector(A.nnz - 1, "f8"), A, name="-")

    def test_eight_bytes_can_be_complex(self):
        a = random_matrix(3, dtype="c8")
        self.assertIn(b"--petsc-scalar=c64", self.convert(petsc(a)).stderr)
        self.assertEqual(self.assert_reads(petsc(a), a, "--petsc-scalar=c64"), "")
        self.assert_refused(petsc(a), "each of the file's values has 8", "--petsc-scalar=f32")

    def test_usual_types_with_plain_values_need_no_option(self):
        for dtype in "f4", "f8", "c16":
            for scale in 1, 2, 1 / 3, 0.1, 81, 1e9, 1e-12, float(np.float32(0.03)):
                with self.subTest(dtype=dtype, scale=scale):
                    self.assert_reads(petsc(laplacian(scale, dtype)), laplacian(scale, dtype))

    def test_values_that_look_single_precision_complex_are_refused(self):
        for a in random_matrix(3, dtype="c8"), laplacian(1 + 0.5j, "c8"):
            self.assert_refused(petsc(a), "--petsc-scalar=f64 or --petsc-scalar=c64")

    def test_quadruple_precision(self):
        for a in A, laplacian(), laplacian(1e6), laplacian(1 / 3):
            for content in quadruples(a), quadruples(a, low_bits=0x5555555555555):
                self.assert_refused(content, "--petsc-scalar=c128 or --petsc-scalar=f128")
                self.assert_reads(content, a, "--petsc-scalar=f128")
        just_above_a_tie = quadruples(sp.csr_array([[1.0]]), low_bits=1 << 59 | 1)
        self.assert_reads(just_above_a_tie, sp.csr_array([[1 + 2**-52]]), "--petsc-scalar=f128")

    def test_a_file_cut_in_the_middle_of_its_values(self):
        for a in A, laplacian(), laplacian(1 / 3), laplacian(dtype="c16"):
            half = petsc(a)[: -a.data.nbytes // 2]
            self.assert_refused(half, "was cut short")
            self.assert_refused(half, "truncated", "--petsc-scalar=c128")
        self.assert_refused(quadruples(A)[: -8 * A.nnz], "was cut short")

    def test_an_upper_triangle_needs_its_storage_named(self):
        for block in 1, 2, 3:
            full = sp.csr_array(sp.kron(laplacian(), np.ones((block, block)) + np.eye(block)))
            full.eliminate_zeros()
            rows, cols = np.indices(full.shape) // block
            upper = sp.csr_array(full.toarray() * (cols >= rows))
            self.assert_refused(petsc(upper), "SBAIJ does: add --petsc-storage=symmetric")
            self.assert_reads(petsc(upper), full, "--petsc-storage=symmetric")
            self.assert_reads(petsc(upper), upper, "--petsc-storage=general")
            self.assert_refused(petsc(full), "holds more", "--petsc-storage=symmetric")
        for a in sp.eye_array(4), sp.triu(A), sp.tril(laplacian()), sp.kron(np.eye(3), laplacian()):
            self.assert_reads(petsc(sp.csr_array(a)), sp.csr_array(a))

    def test_a_second_matrix_is_named(self):
        content = petsc(A) + vector(12, "f8") + petsc(A)
        self.assertIn("several matrices", self.assert_reads(content, A))

    def test_convert_writes_the_same_bytes(self):
        for a in random_matrix(4, (400, 600)), random_matrix(5, dtype="c16"):
            sp.save_npz(self.folder / "a.npz", a)
            self.assertEqual(self.spbench("convert", "a.npz", "a.petsc").returncode, 0)
            self.assertEqual((self.folder / "a.petsc").read_bytes(), petsc(a))
            self.assert_reads(petsc(a), a)

    def test_refusals(self):
        for words, content in {
            "more than a file of": petsc(A, nnz=2**31 - 1),
            "declares 1,000,000,000,000 rows": petsc(A, "i8", rows=10**12),
            "none can be negative": petsc(A, rows=-5),
            "row 0 has length -1": petsc(A, length=-1),
            "the rows hold": petsc(A, length=0),
            "row 0 has column 18": petsc(A, column=18),
            "dense matrix": petsc(A, nnz=-1),
            "starts with a PETSc vector": vector(3, "f8"),
        }.items():
            with self.subTest(words):
                self.assert_refused(content, words)
        self.assert_cuts_are_refused(petsc(A), [10, 100, len(petsc(A)) - 1], "a.petsc")
