"""Round trips through scipy.sparse.save_npz and load_npz, and broken files."""

import gzip
import io
import struct
import zipfile
from unittest import mock

import numpy as np
import scipy.sparse as sp
from harness import Case, random_matrix, saved

A = random_matrix(1)


def arrays_of(matrix):
    return dict(np.load(io.BytesIO(saved(sp.save_npz, matrix))))


def changed(matrix, **arrays):
    kept = {k: v for k, v in (arrays_of(matrix) | arrays).items() if v is not None}
    return saved(np.savez, **kept)


def with_item(array, at, value):
    array = array.astype("i8")
    array[at] = value
    return array


def with_data_member(member, method, declared_size=None):
    """A's file, with other bytes as its data and perhaps a false size for them."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        for name, array in arrays_of(A).items():
            archive.writestr(name + ".npy", member if name == "data" else saved(np.save, array))
    sizes = struct.pack("<I", len(member)), struct.pack("<I", declared_size or len(member))
    name_length = struct.pack("<H", len("data.npy"))
    return file.getvalue().replace(sizes[0] + name_length, sizes[1] + name_length)


class Reading(Case):
    def test_each_format_stored_and_deflated(self):
        for seed, form in enumerate(["csr", "csc", "coo", "bsr", "dia"]):
            for compressed, dtype in [(False, "f8"), (True, "c16")]:
                with self.subTest(form=form, dtype=dtype):
                    a = random_matrix(seed, dtype=dtype)
                    b = a.tobsr((2, 3)) if form == "bsr" else a.asformat(form)
                    content = saved(sp.save_npz, b, compressed=compressed)
                    self.assert_reads(content, a, nnz=b.nnz if form == "bsr" else a.nnz)

    def test_each_numeric_type_in_either_byte_order(self):
        for at, dtype in enumerate("?bBhHiIqQefdgFDG"):
            with self.subTest(dtype=dtype):
                kind = np.dtype(dtype).kind
                a = random_matrix(at, dtype={"f": "f4", "c": "c8"}.get(kind, dtype))
                data = a.data.astype(np.dtype(dtype).newbyteorder("<>"[at % 2]))
                indices = a.indices.astype(["<i8", ">i4", ">u2", ">i8"][at % 4])
                wide = data.astype(complex if kind == "c" else float)
                expected = sp.csr_array((wide, a.indices, a.indptr), a.shape)
                self.assert_reads(changed(a, data=data, indices=indices), expected)

    def test_fortran_order_and_coords(self):
        bsr, dia, coo = A.tobsr((3, 2)), A.todia(), A.tocoo()
        self.assert_reads(changed(bsr, data=np.asfortranarray(bsr.data)), A, nnz=bsr.nnz)
        self.assert_reads(changed(dia, data=np.asfortranarray(dia.data)), A)
        for order in "CF":
            coords = np.array([coo.row, coo.col], order=order)
            self.assert_reads(changed(coo, row=None, col=None, coords=coords), A)

    def test_unsorted_rows_with_duplicates(self):
        a = sp.csr_array(([1.0, 2, 4, 8], [2, 0, 2, 1], [0, 3, 4]), shape=(2, 3))
        self.assert_reads(saved(sp.save_npz, a), sp.csr_array([[2, 0, 5], [0, 8, 0]]))

    def test_format_as_unicode_and_no_entries(self):
        empty = sp.csr_array((3, 2))
        self.assert_reads(changed(empty, format="csr"), empty)

    def test_from_a_pipe_and_compressed(self):
        self.assert_reads(gzip.compress(saved(sp.save_npz, A)), A, name="-")

    def test_arrays_of_many_blocks(self):
        a = random_matrix(2, (600, 700))
        for save in np.savez, np.savez_compressed:
            arrays = arrays_of(a) | {"indices": a.indices.astype("i8")}
            self.assert_reads(saved(save, **arrays), a)

    def test_arrays_that_threads_share(self):
        self.assertEqual(self.spbench("convert", "gen:dense,n=1100", "a.npz").returncode, 0)
        a = sp.load_npz(self.folder / "a.npz")
        (self.folder / "b.npz").write_bytes(changed(a, indices=a.indices.astype(">i8")))
        self.assertEqual(self.spbench("convert", "b.npz", "c.npz").returncode, 0)
        self.assertEqual((sp.load_npz(self.folder / "c.npz") != a).nnz, 0)

    def test_zip64(self):
        with mock.patch("zipfile.ZIP64_LIMIT", 10), mock.patch("zipfile.ZIP_FILECOUNT_LIMIT", 1):
            files = [saved(sp.save_npz, A, compressed=flag) for flag in (False, True)]
        for content in files:
            self.assertIn(b"PK\x06\x06", content)
            self.assert_reads(content, A)

    def test_a_value_that_is_not_finite_is_named(self):
        a = sp.csr_array([[np.inf, 1]])
        self.assertIn("NaN or infinite", self.assert_reads(saved(sp.save_npz, a), a))


class OtherWriters(Case):
    def test_spare_room_after_the_entries(self):
        for a in A, A.tocsc(), A.tobsr((2, 3)):
            data, indices = (np.concatenate([each, each[:2]]) for each in (a.data, a.indices))
            self.assert_reads(changed(a, data=data, indices=indices), A, nnz=a.nnz)

    def test_pydata_sparse_with_and_without_its_format(self):
        coo = A.tocoo()
        for has_format in True, False:
            for axis, a in enumerate([A, A.tocsc()]):
                name = "gcxs" if has_format else None
                self.assert_reads(changed(a, format=name, compressed_axes=[axis], fill_value=0), A)
            arrays = {"format": "coo" if has_format else None, "row": None, "col": None}
            arrays["coords"] = [coo.row, coo.col]
            self.assert_reads(changed(coo, fill_value=0.0, **arrays), A)
            for fill in 1, np.nan, 1j, True:
                self.assert_refused(changed(coo, fill_value=fill, **arrays), "fill_value is not 0")

    def test_without_a_format_only_a_square_matrix_is_ambiguous(self):
        for a in A, A.tocsc(), A.tocoo():
            self.assert_reads(changed(a, format=None), A)
        self.assert_refused(changed(random_matrix(2, (5, 5)), format=None), "csr, csc or another")

    def test_a_graph_data_sets_adjacency_matrix(self):
        graph, names = random_matrix(2, (12, 12)), ["data", "indices", "indptr", "shape"]
        others = {f"attr_{name}": getattr(A, name) for name in names}
        others["idx_to_node"] = np.array({0: "a"}, object)
        for prefix in "adj_", "adj_matrix.":
            arrays = {prefix + name: getattr(graph, name) for name in names}
            self.assertIn("adj_*", self.assert_reads(saved(np.savez, **others, **arrays), graph))

    def test_a_graph_data_sets_edges(self):
        def edges(**sizes):
            return saved(np.savez, src_li=[2, 0, 2], dst_li=np.array([1, 3, 1], "u2"), **sizes)

        for shape, sizes in {
            (4, 4): {},
            (6, 6): {"num_nodes": 6},
            (3, 5): {"num_nodes_src": 3, "num_nodes_dst": 5},
        }.items():
            self.assert_reads(edges(**sizes), sp.csr_array(([1, 2], ([0, 2], [3, 1])), shape))
        self.assert_refused(edges(num_nodes=3), "out of range")
        self.assert_refused(edges(num_nodes=[3, 4]), "not one integer")
        self.assert_refused(saved(np.savez, src_li=[0, 1], dst_li=[1]), "dst_li array has length")


class Writing(Case):
    def test_scipy_loads_what_convert_writes(self):
        for a in A, random_matrix(3, dtype="c16"), sp.csr_array((2, 5)):
            sp.save_npz(self.folder / "in.npz", a.tocoo())
            self.assertEqual(self.spbench("convert", "in.npz", "out.NPZ").returncode, 0)
            back = sp.load_npz(self.folder / "out.NPZ")
            self.assertEqual((back.format, back.dtype), ("csr", a.dtype))
            np.testing.assert_array_equal(back.toarray(), a.toarray())
            with zipfile.ZipFile(self.folder / "out.NPZ") as archive:
                self.assertEqual({m.compress_type for m in archive.infolist()}, {0})

    def test_a_saved_result_has_the_format_of_its_name(self):
        sp.save_npz(self.folder / "a.npz", A)
        options = ["--x=ones", "--op=spmm", "--nrhs=2", "--type=f32", "--backend=ref", "--loops=1"]
        self.assertEqual(self.spbench("a.npz", "--save-y=y.npz", *options).returncode, 0)
        y = sp.load_npz(self.folder / "y.npz").toarray()
        np.testing.assert_allclose(y, A @ np.ones((A.shape[1], 2)), atol=1e-3)


class Refusals(Case):
    def test_inconsistent_arrays(self):
        csc, coo, bsr = A.tocsc(), A.tocoo(), A.tobsr((2, 3))
        for words, content in {
            "offsets are out of order": changed(A, indptr=with_item(A.indptr, 1, A.nnz)),
            "the offsets hold": changed(A, indptr=with_item(A.indptr, -1, A.nnz + 1)),
            "row 0 has column 18": changed(A, indices=with_item(A.indices, 0, 18)),
            "4294967297 is out of range": changed(A, indices=with_item(A.indices, 0, 2**32 + 1)),
            "column 0 has row -1": changed(csc, indices=with_item(csc.indices, 0, -1)),
            "has row 12 and column": changed(coo, row=with_item(coo.row, 0, 12)),
            "in blocks: row 0 has column 6": changed(bsr, indices=with_item(bsr.indices, 0, 6)),
            "do not divide": changed(bsr, shape=[13, 18]),
            "indices array has length": changed(A, indices=A.indices[1:]),
            "call for 1000000000001": changed(A, shape=[10**12, 18]),
            "none can be negative": changed(coo, shape=[-1, 18]),
            "3-dimensional": changed(coo, shape=[12, 18, 2]),
            "lacks the array 'indptr'": changed(A, indptr=None),
            "does not hold integers": changed(A, indices=A.indices * 1.0),
            "'lil' is not": changed(A, format=b"lil"),
            "pickled": changed(A, data=A.data.astype(object)),
            "no sparse matrix": saved(np.savez, weights=np.eye(2)),
        }.items():
            with self.subTest(words):
                self.assert_refused(content, words)

    def test_absurd_sizes(self):
        data = saved(np.save, A.data)
        huge = data.replace(b"(%d,), }" % A.nnz + b" " * 9, b"(%d000000000,), }" % A.nnz)
        self.assert_refused(with_data_member(huge, zipfile.ZIP_STORED), "its shape calls for")
        claim = with_data_member(data, zipfile.ZIP_DEFLATED, 4 * 10**9)
        self.assert_refused(claim, "declares 4 GB, more than a file of")
        bomb = with_data_member(data + bytes(1 << 22), zipfile.ZIP_DEFLATED, len(data))
        self.assert_refused(bomb, "expands past its declared size")
        self.assert_refused(changed(A.tocoo(), shape=[10**12, 18]), "of memory", code=4)

    def test_damage(self):
        a = random_matrix(4, (200, 200))
        content = saved(sp.save_npz, a, compressed=False)
        self.assert_cuts_are_refused(content, [20, 200, len(content) - 5], "a.npz")
        value = a.data[-1].tobytes()
        self.assert_refused(content.replace(value, value[::-1]), "CRC")
