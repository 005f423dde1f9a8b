"""PLY and PCD, in and out, against plyfile and pypcd4."""

import gzip
import io
import itertools

import numpy as np
from numpy.lib.recfunctions import repack_fields
from plyfile import PlyData, PlyElement
from pypcd4 import Encoding, PointCloud
from support import KERNELS, Case

TYPES = {"x": "f4", "y": "f8", "a": "i1", "b": "u1", "c": "i2", "d": "u2", "e": "i4", "f": "u4"}


def make_points(count):
    rng = np.random.default_rng(count)
    points = np.zeros(count, list(TYPES.items()))
    for name, kind in TYPES.items():
        # Eighths survive any writer's digits.
        limits = np.iinfo("i2" if kind[0] == "f" else kind)
        points[name] = rng.integers(limits.min, limits.max, count, endpoint=True) / (8 if kind[0] == "f" else 1)
    return points


def saved(write):
    file = io.BytesIO()
    write(file)
    return file.getvalue()


def faces(count, name="face"):
    rows = [(np.arange(3 + k % 2, dtype="i4"), k % 7) for k in range(count)]
    return PlyElement.describe(np.array(rows, [("vertex_indices", "O"), ("group", "u2")]), name)


def ply(points, order="<", before=(), after=()):
    """The order is None for ascii."""
    elements = [*before, PlyElement.describe(points, "vertex"), *after]
    return saved(PlyData(elements, text=not order, byte_order=order or "=", comments=["scan 7"]).write)


def pcd(points, encoding):
    names = points.dtype.names
    cloud = PointCloud.from_points([points[name] for name in names], names, [points[name].dtype for name in names])
    content = saved(lambda file: cloud.save(file, encoding))
    assert f"DATA {encoding.value}\n".encode() in content
    return b"# scan 7\n" + content


def every_kind(points):
    return {
        "ascii.ply": ply(points, None),
        "little.ply": ply(points),
        "big.ply": ply(points, ">"),
        **{
            f"{encoding.value}.pcd": pcd(points, encoding)
            for encoding in [Encoding.ASCII, Encoding.BINARY, Encoding.BINARY_COMPRESSED]
        },
    }


def load(content):
    file = io.BytesIO(content)
    if content.startswith(b"\x93NUMPY"):
        return np.load(file)
    if content.startswith(b"ply"):
        return PlyData.read(file)["vertex"].data
    return np.atleast_1d(PointCloud.from_fileobj(file).pc_data)


# pypcd4 compresses only what shrinks.
POINTS = np.repeat(make_points(400), 3)
FILES = every_kind(POINTS)
IS_KEPT = POINTS["x"] > 2000
TEST = ["-p", "x > 2000"]


class PointCase(Case):
    def assert_points(self, content, expected):
        got = load(content)
        self.assertEqual(got.dtype.newbyteorder("="), repack_fields(expected).dtype)
        self.assertEqual(got.tolist(), expected.tolist())

    def each_file(self):
        return [(name, self.write(name, content)) for name, content in FILES.items()]


class Filtering(PointCase):
    def test_every_kernel_from_a_file_a_pipe_or_gzip(self):
        predicate = "x > 0 and y < 99.5 and a + c < 0 or b == 7 or d < 999 or e % 5 == 1 and f > 3000000000"
        x, y, a, b, c, d, e, f = (POINTS[name].astype("f8") for name in TYPES)
        keep = (x > 0) & (y < 99.5) & (a + c < 0) | (b == 7) | (d < 999) | (e % 5 == 1) & (f > 3e9)
        for name, path in self.each_file():
            with self.subTest(name):
                first = self.output("-p", predicate, path)
                self.assert_points(first, POINTS[keep])
                for kernel, chunk in zip(KERNELS, itertools.cycle([1, 1001])):
                    options = ["-p", predicate, "-k", kernel, "-j", 3, "--chunk-size", chunk]
                    self.output(*options, path, "-o", "kept", "--rejects", "rest")
                    self.assertEqual((self.folder / "kept").read_bytes(), first)
                    self.assert_points((self.folder / "rest").read_bytes(), POINTS[~keep])
                    self.assertEqual(self.output(*options, stdin=FILES[name]), first)
                self.assertEqual(self.output("-p", predicate, stdin=gzip.compress(FILES[name])), first)

    def test_the_header_changes_only_in_its_counts(self):
        for name, path in self.each_file():
            header = FILES[name][: FILES[name].index(b"end_header" if name.endswith("ply") else b"\nDATA")]
            expected = header.replace(b" 1200\n", b" %04d\n" % IS_KEPT.sum()).replace(
                b" 1200", b" %04d" % IS_KEPT.sum()
            )
            self.assertEqual(self.output(*TEST, path)[: len(header)], expected, name)
            self.assert_points(self.output("-p", "false", path), POINTS[:0])
            if "compressed" not in name:
                self.assertEqual(self.output("-p", "true", path, "-o", "all" + path.suffix), b"")
                self.assertEqual((self.folder / f"all{path.suffix}").read_bytes(), FILES[name])

    def test_conversions_and_chosen_fields(self):
        for (name, path), to in itertools.product(self.each_file(), ["ply", "pcd", "npy"]):
            with self.subTest(name, to=to):
                converted = self.output(*TEST, "--to", to, path)
                self.assertNotIn(b"ascii", converted[:300])
                self.assert_points(converted, POINTS[IS_KEPT])
                self.output(*TEST, "-s", "f,x,b", path, "-o", "chosen." + to)
                chosen = (self.folder / f"chosen.{to}").read_bytes()
                self.assertEqual(b"ascii" in chosen[:300], name == "ascii." + to)
                self.assert_points(chosen, POINTS[IS_KEPT][["f", "x", "b"]])
                self.assertEqual(
                    load(self.output(*TEST, "-s", "i,y", "--to", to, path))["i"].tolist(), [*IS_KEPT.nonzero()[0]]
                )

    def test_as_text(self):
        for name, path in self.each_file():
            for fields in [[], ["-s", "y,a"]]:
                self.output(*TEST, *fields, "--header", path, "-o", "kept.csv")
                table = np.genfromtxt(self.folder / "kept.csv", delimiter=",", names=True)
                self.assertEqual(table.dtype.names, ("y", "a") if fields else tuple(TYPES), name)
                for field in table.dtype.names:
                    np.testing.assert_array_equal(table[field].astype(TYPES[field]), POINTS[field][IS_KEPT])

    def test_positions_masks_and_summaries(self):
        for name, path in self.each_file():
            with self.subTest(name):
                positions = self.output("-p", "x > prev(x)", "-e", "index", path)
                got = np.loadtxt(io.BytesIO(positions)) if "ascii" in name else load(positions)
                np.testing.assert_array_equal(got, np.flatnonzero(np.diff(POINTS["x"]) > 0) + 1)
                self.output(*TEST, "-e", "mask", path, "-o", "mask")
                self.assert_points(self.output("--mask", "mask", path), POINTS[IS_KEPT])
                rows = [line.split() for line in self.output("-e", "summary", path).decode().splitlines()[1:]]
                self.assertEqual({row[0]: float(row[4]) for row in rows}.keys(), TYPES.keys())
                self.assertEqual([int(row[4]) for row in rows[2:]], [POINTS[field].max() for field in "abcdef"])
                self.assertIn(b"x:f32", self.output("--info", path))

    def test_parts_limits_and_joins(self):
        for name, path in self.each_file():
            with self.subTest(name):
                for predicate, keep in [("x > 2000", IS_KEPT), ("i % 7 == 0", np.arange(len(POINTS)) % 7 == 0)]:
                    parts = [self.output("-p", predicate, "--shard", f"{k}/3", path) for k in (1, 2, 3)]
                    self.assertEqual([row for part in parts for row in load(part).tolist()], POINTS[keep].tolist())
                self.assert_points(self.output(*TEST, "--limit", 99, path), POINTS[:99][IS_KEPT[:99]])
                self.assert_points(self.output(*TEST, "-m", 5, path), POINTS[IS_KEPT][:5])
                self.output("-p", "true", *[path] * 9, "-o", "joined")
                self.assert_points((self.folder / "joined").read_bytes(), np.tile(POINTS, 9))
        self.refusal(*TEST, "ascii.ply", "ascii.pcd", naming=["format differs"])
        self.refusal(*TEST, "little.ply", "big.ply", naming=["type differs"])

    def test_options_that_name_a_format_or_a_type(self):
        layout = "f32,f64,i8,u8,i16,u16,i32,u32"
        path = self.write("cloud.txt", FILES["little.ply"])
        count = b"%d\n" % IS_KEPT.sum()
        self.assertEqual(self.output(*TEST, "-c", "-f", "ply", "-t", layout, path), count)
        self.assertEqual(
            self.output("-p", "$1 > 2000", "-c", "-f", "raw", "-t", layout, "--skip-lines", 13, path), count
        )
        self.refusal("-c", "-t", "f32", path, status=2, naming=["--type"])
        self.refusal("-c", "-f", "pcd", path, naming=["--from pcd"])
        self.refusal(*TEST, "-e", "index", "--to", "ply", path, status=2, naming=["--to"])

    def test_tables_that_only_start_alike_stay_text(self):
        for table in [
            "ply\n1\n",
            "ply format\n1 2\n",
            "FIELDS\n1\n",
            "VERSION FIELDS SIZE\n1 2 3\n",
            "# .PCD\nDATA\n1\n",
        ]:
            self.assertEqual(self.output("-p", "$1 == 1", "-c", stdin=table), b"1\n")


class Ply(PointCase):
    def test_other_elements_are_passed_over(self):
        cameras = PlyElement.describe(make_points(2), "camera")
        for order, before in itertools.product([None, "<", ">"], [[], [faces(50, "edge"), cameras]]):
            content = ply(POINTS, order, before, after=[faces(9000)])
            path = self.write("mesh", content)
            for options in [{"stdin": content}, {"stdin": gzip.compress(content)}]:
                self.assert_points(self.output(*TEST, "--to", "pcd", **options), POINTS[IS_KEPT])
            counts = [int(self.output(*TEST, "-c", "--shard", f"{k}/7", path)) for k in range(1, 8)]
            self.assertEqual(sum(counts), IS_KEPT.sum())
            self.refusal(*TEST, path, "-o", "kept.ply", naming=["edge" if before else "face", "--to"])
            self.refusal(*TEST, "-c", stdin=content[:-20], naming=["promises"])
            self.assert_points(self.output(*TEST, stdin=ply(POINTS, order, after=[faces(0)])), POINTS[IS_KEPT])

    def test_as_other_programs_save_it(self):
        header = "ply\ncomment first\nformat ascii 1.0\nobj_info a\n\nelement  point 3 \nproperty float32 x\n"
        content = header + "comment between\nproperty uint8 k\nend_header\n 1.50\t2 \n\n-1 3\n4e0 5"
        for variant in [content + " ", content + "\n\n", "\ufeff" + content + "\n"]:
            for line_end in ["\n", "\r\n", "\r"]:
                saved_so = variant.replace("\n", line_end)
                self.assertEqual(
                    self.output("-p", "x > 0", "--to", "text", stdin=saved_so).split(), b"1.50 2 4e0 5".split()
                )
                chosen = self.output("-p", "x > 0", "-s", "k", stdin=saved_so)
                self.assertIn(b"comment between", chosen)
                self.assertEqual(self.output("-p", "true", "--to", "raw", stdin=chosen), b"\2\5")

    def test_the_last_line_needs_no_end(self):
        for name in ["ascii.ply", "ascii.pcd"]:
            self.assertEqual(self.output("-p", "f > 0", "-c", stdin=FILES[name].rstrip()), b"1200\n")

    def test_a_grid_becomes_one_row(self):
        points = make_points(120)
        cloud = PlyData([PlyElement.describe(points, "vertex")], obj_info=["num_cols 12", "id 7", "num_rows 10"])
        self.write("grid", saved(cloud.write))
        self.output("-p", "i < 7", "grid", "-o", "kept")
        for content in [(self.folder / "kept").read_bytes(), self.output("-p", "i < 7", "-s", "x", "grid")]:
            kept = PlyData.read(io.BytesIO(content))
            sizes = {name: int(size) for name, size in map(str.split, kept.obj_info)}
            self.assertEqual(sizes, {"num_cols": 7, "id": 7, "num_rows": 1})
            np.testing.assert_array_equal(kept["vertex"]["x"], points["x"][:7])

    def test_a_camera_is_carried(self):
        def with_camera(order, focal=1.5, size="i4"):
            row = np.array(
                [(focal, 100, 3, -2)], [("focal", "f4"), ("viewportx", size), ("viewporty", size), ("k", "f8")]
            )
            return ply(points, order, after=[faces(0), PlyElement.describe(row, "camera")])

        points = make_points(300)
        jobs = [([], 9), (["-m", 2], 2), (["--limit", 3], 3), (["--to", "ply", "-s", "x"], 9), (["cloud"], 18)]
        for order, (options, count) in itertools.product(["<", ">", None], jobs):
            content = with_camera(order)
            for source in [self.write("cloud", content), self.write("cloud.gz", gzip.compress(content)), "-"]:
                kept = PlyData.read(io.BytesIO(self.output("-p", "i < 9", *options, source, stdin=content)))
                self.assertEqual(kept["camera"].data.tolist(), [(1.5, count, 1, -2)])
                np.testing.assert_array_equal(kept["vertex"]["x"], np.tile(points["x"][:9], 2)[:count])
            self.refusal("-p", "true", "--limit", 1, stdin=content[:-8], naming=["camera"])
        self.refusal("-p", "true", "cloud", "-", stdin=with_camera(None, focal=2), naming=["camera differs"])
        self.refusal("-p", "true", stdin=with_camera("<", size="u1"), naming=["viewportx", "300"])

    def test_ascii_is_read_as_its_declared_type(self):
        content = "ply\nformat ascii 1.0\nelement vertex 2\nproperty float x\nproperty uchar k\nend_header\n"
        self.assertEqual(self.output("-p", "x == 16777216", "-c", stdin=content + "16777217 1\n0 1\n"), b"1\n")
        for rows, words in [("1 2\n3 256\n", "u8"), ("1 2\n3\n", "1 field"), ("1 2\n3 four\n", "four")]:
            self.assertNotIn("--", self.refusal("-p", "k > 0", stdin=content + rows, naming=[":8:", words]))

    def test_points_of_differing_size(self):
        self.refusal("-c", stdin=saved(PlyData([faces(2, "vertex")]).write), naming=["vertex_indices", "list"])


class Pcd(PointCase):
    def test_padding_arrays_and_an_organised_cloud(self):
        stored = np.zeros(6, [("x", "f4"), ("pad", "u1", 4), ("h", "i8", 2), ("end", "u2")])
        stored["x"], stored["h"] = np.arange(6), 2**60 + np.arange(12).reshape(6, 2)
        header = b"VERSION .7\nFIELDS x _ h _\nSIZE 4 1 8 2\nTYPE F U I U\nCOUNT 1 4 2 1\nWIDTH 2\nHEIGHT 3\n"
        header += b"VIEWPOINT 1 2 3 1 0 0 0\nPOINTS 6\nDATA binary\n"
        kept = self.output("-p", f"h[1] > {2**60 + 7}", stdin=header + stored.tobytes() + bytes(3000))
        cloud = PointCloud.from_fileobj(io.BytesIO(kept))
        self.assertEqual(cloud.pc_data.tobytes(), stored[4:].tobytes())
        self.assertEqual((cloud.metadata.width, cloud.metadata.height, cloud.metadata.viewpoint[:3]), (2, 1, (1, 2, 3)))

    def test_an_old_header(self):
        old = "# .PCD v.5\r\nVERSION .5\r\nFIELDS x y\r\nPOINTS 3\r\nDATA ascii\r\n1 2\r\nnan nan\r\n3 4\r\n"
        self.assertEqual(load(self.output("-p", "isfinite(x)", stdin=old)).tolist(), [(1, 2), (3, 4)])


class FromOtherFormats(PointCase):
    def test_records_get_types_that_the_format_has(self):
        kinds = [("x", ">f4"), ("half", "f2"), ("flag", "?"), ("time", "u8"), ("pos", "i2", 2)]
        records = np.array([(1.5, 0.25, True, 2**53, (3, -4)), (-1, 2, False, 7, (5, 6))], np.dtype(kinds, align=True))
        content = saved(lambda file: np.save(file, records))
        for to, time, parts in [("ply", "f8", ["pos_0", "pos_1"]), ("pcd", "u8", ["pos__0000", "pos__0001"])]:
            written = [("x", "f4"), ("half", "f4"), ("flag", "u1"), ("time", time), *((name, "i2") for name in parts)]
            expected = np.array([(1.5, 0.25, 1, 2**53, 3, -4)], written)
            self.assert_points(self.output("-p", "x > 0", "--to", to, stdin=content), expected)
        records["time"] += 1
        self.refusal(
            "-p", "x > 0", "--to", "ply", stdin=saved(lambda file: np.save(file, records)), naming=[str(2**53 + 1)]
        )

    def test_tables_and_named_columns(self):
        expected = np.array([(3, 4)], [("u", "f8"), ("v", "f8")])
        grid = saved(lambda file: np.save(file, np.array([[1.0, 2], [3, 4]])))
        for to in ["ply", "pcd"]:
            options = ["-p", "u > 1", "--to", to]
            self.assert_points(self.output(*options, stdin="u,v\n1,2\n3,4\n"), expected)
            self.assert_points(self.output(*options, "-s", "u,v", stdin="n,u,v\na,1,2\nb,3,4\n"), expected)
            self.assert_points(self.output(*options, "--names", "u,v", stdin=grid), expected)
            self.refusal("-p", "$1 > 1", "--to", to, stdin=grid, status=2, naming=["--names"])

    def test_a_name_can_not_break_the_header(self):
        for to in ["ply", "pcd"]:
            run = self.launch("-p", "u > 0", "--to", to, stdin='u,"\u00b5 (g)\nend_header"\n1,2\n')
            self.assertEqual(load(run.stdout).dtype.names, ("u", "___g__end_header"))
            self.assertIn(b"warning", run.stderr)
            self.refusal("-q", "-p", "u > 0", "--to", to, stdin="u,a b,a_b\n1,2,3\n", status=2, naming=["a_b"])


class PcdFields(Case):
    def test_a_packed_colour_is_an_integer(self):
        colours = np.array([0xFFFF0000, 0xFF800001, 0x00102030] * 99, "u4")
        for name, encoding in itertools.product(["rgb", "rgba"], [Encoding.BINARY, Encoding.BINARY_COMPRESSED]):
            content = pcd(colours.view([(name, "f4")]), encoding)
            for options in [["-p", "true"], ["-s", name], ["-p", "true", "-t", "f32"]]:
                text = self.output(*options, "--to", "text", stdin=content)
                self.assertEqual(list(map(int, text.split())), colours.tolist())
            self.assertIn(b"4294901760", self.output("--info", stdin=content))
            kept = PointCloud.from_fileobj(io.BytesIO(self.output("-p", f"{name} == 0xFFFF0000", stdin=content)))
            self.assertEqual((kept.pc_data.dtype[name], kept.pc_data.tobytes()), ("f4", colours[::3].tobytes()))

    def test_padding_of_no_items(self):
        header = "FIELDS x _ y\nSIZE 1 4 1\nTYPE U U U\nCOUNT 1 0 1\nPOINTS 2\nDATA "
        for data in ["binary\n\1\2\3\4", "ascii\n1 2\n3 4\n"]:
            kept = PointCloud.from_fileobj(io.BytesIO(self.output("-p", "y > 2", stdin=header + data)))
            self.assertEqual(kept.numpy().tolist(), [[3, 4]])
            self.refusal("-c", stdin=header.replace("_", "n") + data, naming=["no items"])
