"""MATLAB files from scipy.io.savemat, and broken ones."""

import gzip
import struct
import zlib
from pathlib import Path

import numpy as np
import scipy.io
import scipy.sparse as sp
from harness import Case, random_matrix, saved

A, B = random_matrix(1), random_matrix(2, (5, 5))
HEADER_BYTES, COMPRESSED = 128, 15


def mat(compressed=False, **variables):
    return saved(scipy.io.savemat, variables, do_compression=compressed)


def replaced(content, old, new):
    old, new = (np.array(words, "<u4").tobytes() for words in (old, new))
    assert old in content
    return content.replace(old, new, 1)


def element(kind, content):
    return struct.pack("<II", kind, len(content)) + content + bytes(-len(content) % 8)


def array(kind, *parts):
    return element(14, element(6, struct.pack("<II", kind, 0)) + b"".join(parts))


def header(name, *shape):
    return element(5, np.array(shape, "<i4").tobytes()) + element(1, name)


def classdef_object(name):
    handle = array(13, header(b"", 6, 1), element(6, bytes(24)))
    return array(17, element(1, name), element(1, b"MCOS"), element(1, b"string"), handle)


def struct_of(name, **fields):
    names = b"".join(field.encode().ljust(8, b"\0") for field in fields)
    length = struct.pack("<HHI", 5, 4, 8)
    return array(2, header(name, 1, 1), length, element(1, names), *fields.values())


def sparse_array(name, a):
    a = a.tocsc()
    indices = (element(5, each.astype("<i4").tobytes()) for each in (a.indices, a.indptr))
    return array(5, header(name, *a.shape), *indices, element(9, a.data.tobytes()))


def version_7(*variables):
    streams = [zlib.compress(variable) for variable in variables]
    return mat() + b"".join(struct.pack("<II", COMPRESSED, len(each)) + each for each in streams)


class Mat(Case):
    def setUp(self):
        super().setUp()
        done = self.convert(mat(A=A))
        if done.returncode == 4 and b"has no libmatio" in done.stderr:
            self.skipTest("libmatio is not built in")

    def test_real_complex_and_logical(self):
        for at, dtype in enumerate(["f8", "c16", "?"]):
            a = random_matrix(at, dtype=dtype)
            self.assert_reads(mat(at % 2 == 1, A=a, b=np.ones((12, 1)), note="text"), a)
        self.assert_reads(gzip.compress(mat(A=A)), A, name="-")
        self.assert_reads(mat(A=sp.csc_array((3, 4))), sp.csc_array((3, 4)))

    def test_the_collections_struct_gives_a_with_its_zeros(self):
        zeros = sp.csc_array(A.toarray() == 0)
        for compressed in False, True:
            content = mat(compressed, Problem={"A": A, "Zeros": zeros, "aux": {"coord": B}})
            self.assert_reads(content, A, nnz=12 * 18)
            self.assert_reads(content, A, "--variable=Problem.A")
            self.assert_reads(content, B, "--variable=Problem.aux.coord")

    def test_choosing_a_variable(self):
        content = mat(K=A, system={"M": B}, D=B.toarray())
        listing = "K (12 x 18), system.M (5 x 5), D (5 x 5, dense)"
        self.assert_refused(content, f"--variable=NAME: {listing}")
        self.assert_refused(content, f"called 'k'; its matrices are: {listing}", "--variable=k")
        for name, expected in ("K", A), ("system.M", B), ("D", B):
            self.assert_reads(content, expected, f"--variable={name}")
        self.assert_reads(mat(D=B.toarray(), x=np.ones(5)), B)
        self.assert_refused(mat(note="text"), "none of its variables")
        old = saved(scipy.io.savemat, {"A": A}, format="4")
        self.assert_refused(old, "version 4, load it and save it again with save -v7", name="a.mat")

    def test_the_variable_that_was_read_is_named_with_the_others(self):
        mask = sp.csc_array(B.toarray() > 0)
        self.assertIn(
            "the matrix is mask; --variable chooses among D (5 x 5, dense), mask (5 x 5, logical)",
            self.assert_reads(mat(D=B.toarray(), mask=mask), mask),
        )
        self.assertEqual(self.assert_reads(mat(A=A, b=np.ones(12)), A), "")

    def test_right_hand_sides_are_not_taken_for_the_matrix(self):
        vector, vectors = sp.csc_array(np.ones((5, 1))), sp.csc_array(np.ones((5, 2)))
        self.assertIn("is D;", self.assert_reads(mat(b=vector, D=B.toarray()), B))
        self.assertIn("is K;", self.assert_reads(mat(b=vector, K=B), B))
        self.assert_reads(mat(b=vector), vector)
        self.assert_refused(mat(b=vectors, D=B.toarray()), "NAME: b (5 x 2), D (5 x 5, dense)")

    def test_cells_and_arrays_of_structs(self):
        cells, steps = np.empty(2, object), np.empty(2, [("t", object), ("K", object)])
        cells[0], cells[1], steps[0], steps[1] = "text", A, (0.5, A), (1.0, B)
        for compressed in False, True:
            self.assertIn(
                "is net{2};", self.assert_reads(mat(compressed, net=cells, X=np.eye(3)), A)
            )
            content = mat(compressed, steps=steps, X=np.eye(3))
            self.assert_refused(content, "NAME: steps(1).K (12 x 18), steps(2).K (5 x 5)")
            self.assert_reads(content, B, "--variable=steps(2).K")
        deep = {"a": {"b": {"c": {"d": {"e": {"K": A}}}}}}
        self.assert_reads(mat(deep=deep, X=np.eye(3)), A)

    def test_objects_are_passed_over(self):
        for size in range(0, 64, 8):
            store = array(9, header(b"", 1, size), element(2, bytes(range(size))))
            self.assert_reads(version_7(classdef_object(b"s"), sparse_array(b"A", A), store), A)
        system = struct_of(b"system", s=classdef_object(b""), K=sparse_array(b"", A))
        self.assert_reads(version_7(system, store), A)
        self.assert_reads(mat() + system + store, A)

    def test_version_7_3_with_function_handles_and_objects(self):
        # The variables are a handle, an enumeration, a cell with a handle, and a struct with K.
        content = gzip.decompress((Path(__file__).parent / "../data/objects.mat.gz").read_bytes())
        self.assert_reads(content, sp.csr_array([[4.0, 0, -1], [0, 2, 0]]))
        self.assertEqual((self.folder / "matrix").read_bytes(), content)
        self.assert_refused(content, "its matrices are: system.K (2 x 3)", "--variable=handle")
        self.assert_refused(content[: len(content) // 2], "truncated")

    def test_inconsistent_and_absurd_arrays(self):
        csc, content = A.tocsc(), mat(A=A)
        rows, offsets = list(csc.indices[:4]), list(csc.indptr[:4])
        cells = mat(c=np.array([1, "a"], object), A=A)
        for words, broken in {
            "column 0 has row 12": replaced(content, rows, [12, *rows[1:]]),
            "offsets are out of order": replaced(content, offsets, [0, A.nnz, *offsets[2:]]),
            "declares more bytes": replaced(content, [5, 4 * A.nnz], [5, 2**32 - 8]),
            "header is malformed": replaced(content, [5, 4 * A.nnz], [1, 4 * A.nnz]),
            "an array's header": replaced(mat() + classdef_object(b"s"), [1, 1], [5, 1]),
            "fewer offsets": replaced(content, [12, 18], [12, 19]),
            "more items than it holds": replaced(cells, [5, 8, 1, 2], [5, 8, 50000, 40000]),
        }.items():
            with self.subTest(words):
                self.assert_refused(broken, words)

    def test_damage(self):
        for content in mat(A=A), mat(True, A=A):
            self.assert_cuts_are_refused(content, [60, 132, 200, len(content) - 1], "a.mat")
        self.assert_refused(content[:-1] + bytes([content[-1] ^ 1]), "check sum")
        bomb = zlib.compress(mat(A=A)[HEADER_BYTES:] + bytes(1 << 22))
        content = content[:HEADER_BYTES] + struct.pack("<II", COMPRESSED, len(bomb)) + bomb
        self.assert_refused(content, "expands past its declared size")
