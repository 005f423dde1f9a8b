"""LAS, in and out, against laspy."""

import gzip
import io
import itertools
import json
import struct

import laspy
import numpy as np
from laspy.vlrs.vlrlist import VLRList
from plyfile import PlyData
from pypcd4 import PointCloud
from support import KERNELS, Case
from test_limits import MIB, LimitCase, capped

FORMATS = {"1.1": range(2), "1.2": range(4), "1.3": range(6), "1.4": range(11), "1.5": range(6, 11)}
JOB = ["-p", "classification < 12 and z > 100"]


def vlr(user="ours", number=1, data=b"some data"):
    return laspy.VLR(user, number, "a record", data)


def saved(cloud):
    file = io.BytesIO()
    cloud.write(file)
    return file.getvalue()


def loaded(content):
    return laspy.read(io.BytesIO(content))


def make_las(count=300, version="1.4", point_format=7, extras=(), vlrs=(), evlrs=(), scale=0.01, offset=100.0):
    """Every bit of a point is random, but for its floats."""
    header = laspy.LasHeader(version=version, point_format=point_format)
    header.scales, header.offsets = np.array([0.001, 0.25, scale]), np.array([5e5, -3.0, offset])
    if extras:
        header.add_extra_dims(list(extras))
    header.vlrs.extend(vlrs)
    random, dtype = np.random.default_rng(count), header.point_format.dtype()
    array = np.frombuffer(random.bytes(count * dtype.itemsize), dtype).copy()
    for name in dtype.names:
        if dtype[name].base.kind == "f":
            array[name] = random.normal(size=array[name].shape)
    cloud = laspy.LasData(header, laspy.PackedPointRecord(array, header.point_format))
    cloud.evlrs = VLRList(evlrs)
    return saved(cloud)


def patched(content, at, layout, *values):
    return content[:at] + struct.pack("<" + layout, *values) + content[at + struct.calcsize("<" + layout) :]


def number(content, at, layout):
    return struct.unpack_from("<" + layout, content, at)[0]


def extended(user, record_id, data):
    return struct.pack("<H16sHQ32s", 0, user, record_id, len(data), b"") + data


def ground(cloud):
    # laspy's own views round a constant to what they store.
    return (np.asarray(cloud.classification) < 12) & (np.asarray(cloud.z) > 100)


def records_of(cloud):
    return [(r.user_id, r.record_id, r.record_data_bytes()) for r in [*cloud.vlrs, *(cloud.evlrs or [])]]


EXTRAS = [
    laspy.ExtraBytesParams("Intensity", "u4"),
    laspy.ExtraBytesParams("echo width", "i2", scales=np.array([0.5]), offsets=np.array([7.0])),
    laspy.ExtraBytesParams("normal", "3i1", scales=np.array([1, 0.5, 0.25]), offsets=np.array([0.0, 1, 2])),
]
TILE = make_las(vlrs=[vlr()], evlrs=[vlr(number=2), vlr(number=3, data=b"more")])
LEGACY = make_las(version="1.2", point_format=3)


class LasCase(Case):
    def assert_holds(self, written, source, kept):
        """The points and records are the source's, and the header tells the truth about them."""
        ours, theirs = loaded(written), loaded(source)
        self.assertEqual(ours.points.array.tobytes(), theirs.points.array[kept].tobytes())
        self.assertEqual(records_of(ours), records_of(theirs))
        header, places = ours.header, 15 if ours.header.version.minor >= 4 else 5
        by_return = np.bincount(np.asarray(ours.return_number), minlength=16)[1 : 1 + places]
        self.assertEqual(list(header.number_of_points_by_return[:places]), list(by_return))
        xyz = ours.xyz if len(ours.points) else np.zeros((1, 3))
        self.assertEqual([*header.mins, *header.maxs], [*xyz.min(axis=0), *xyz.max(axis=0)])
        if header.version.minor == 5:
            times = ours.gps_time[~np.isnan(ours.gps_time)] if len(ours.points) else [0]
            self.assertEqual((header.min_gps_time, header.max_gps_time), (min(times), max(times)))

    def assert_same_fields(self, table, cloud, kept):
        names = ["x", "y", "z", *list(cloud.point_format.dimension_names)[3:]]
        self.assertEqual(list(table.dtype.names), names)
        for name in names:
            np.testing.assert_array_equal(table[name], np.asarray(cloud[name])[kept], name)

    def array(self, *arguments, **options):
        return np.load(io.BytesIO(self.output(*arguments, "--to", "npy", **options)))


class Formats(LasCase):
    def test_every_version_and_point_format(self):
        for version, point_format in [(v, f) for v, formats in FORMATS.items() for f in formats]:
            with self.subTest(version=version, point_format=point_format):
                source = make_las(300, version, point_format, vlrs=[vlr()], evlrs=[vlr(number=2)] * (version >= "1.4"))
                cloud = loaded(source)
                self.assert_holds(self.output(*JOB, self.write("a", source)), source, ground(cloud))
                self.assert_holds(self.output("-p", "false", stdin=source), source, [])
                self.assert_same_fields(self.array(*JOB, stdin=source), cloud, ground(cloud))

    def test_version_1_0_with_bytes_before_its_points_and_too_many_records(self):
        plain = make_las(300, "1.1", 1, vlrs=[vlr()])
        start = number(plain, 96, "I")
        source = patched(patched(plain[:start] + b"\xdd\xcc" + plain[start:], 25, "B", 0), 96, "I", start + 2)
        written = self.output(*JOB, stdin=patched(source, 100, "I", 9))
        self.assert_holds(written, source, ground(loaded(source)))
        self.assertEqual(written[start : start + 2], b"\xdd\xcc")

    def test_each_field_can_be_tested(self):
        for source in [make_las(300, "1.3", 5), make_las(300, "1.4", 10, EXTRAS[:2])]:
            cloud, path = loaded(source), self.write("a", source)
            for name in ["x", "y", "z", *cloud.point_format.dimension_names]:
                values = np.asarray(cloud[name])
                found = self.array("-p", f"`{name}` == {values[5].item()!r}", "-e", "index", path)
                np.testing.assert_array_equal(found, np.flatnonzero(values == values[5]), name)

    def test_extra_bytes(self):
        kinds = [laspy.ExtraBytesParams(f"a{kind}", kind) for kind in ["u1", "i2", "2u2", "i4", "i8", "f4", "3f8"]]
        scaled = [
            laspy.ExtraBytesParams(f"s{kind}", kind, scales=np.array([0.1]), offsets=np.array([-2.0]))
            for kind in ["u1", "i1", "u2", "u4", "i4", "u8", "i8", "f8"]
        ]
        source = make_las(extras=[*EXTRAS, *kinds, *scaled, laspy.ExtraBytesParams("plain", "5u1")])
        cloud = loaded(source)
        kept = np.asarray(cloud.normal)[:, 1] > 9
        self.assert_holds(self.output("-p", "normal[1] > 9", stdin=source), source, kept)
        self.assert_same_fields(self.array("-p", "normal[1] > 9", stdin=source), cloud, kept)

    def test_reductions(self):
        source = make_las(extras=[*EXTRAS, laspy.ExtraBytesParams("plain", "36u1")])
        cloud = loaded(source)
        plain, normal, intensity = (np.asarray(cloud[name]) for name in ["plain", "normal", "intensity"])
        names = ["x", "y", "z", *cloud.point_format.dimension_names]
        for test, kept in {
            "not withheld and sum(normal) > 9": (np.asarray(cloud.withheld) == 0) & (normal.sum(1) > 9),
            "intensity > 9999 and mean(plain) > 128": (intensity > 9999) & (plain.mean(1) > 128),
            "sum(plain[:18] > plain[18:]) > 9": (plain[:, :18] > plain[:, 18:]).sum(1) > 9,
            "max(plain[2:]) > prev(max(plain))": np.r_[False, plain[1:, 2:].max(1) > plain[:-1].max(1)],
            "min($0[:3]) > 0": cloud.xyz.min(1) > 0,
            "sum($0 == 0) > 3": sum(np.c_[np.asarray(cloud[name]) == 0].sum(1) for name in names) > 3,
        }.items():
            self.assertTrue(0 < kept.sum() < 300, test)
            for kernel in KERNELS:
                self.assert_holds(self.output("-p", test, "-k", kernel, stdin=source), source, kept)

    def test_extra_bytes_with_no_description_or_a_taken_name(self):
        source = make_las(extras=EXTRAS[:1])
        values = loaded(source).Intensity
        found = self.array("-s", "ExtraBytes", stdin=source.replace(b"LASF_Spec", b"SOME_Spec"))
        self.assertEqual((found.shape, found.tobytes()), ((300, 4), values.tobytes()))
        found = self.array("-s", "intensity_2", stdin=source.replace(b"Intensity", b"intensity"))
        np.testing.assert_array_equal(found, values)

    def test_a_negative_scale_and_a_time_that_is_nan(self):
        source = patched(make_las(300, "1.5", 6), 147, "d", -0.01)
        source = patched(source, number(source, 96, "I") + 22, "d", np.nan)
        self.assert_holds(self.output("-p", "true", stdin=source), source, slice(None))

    def test_legacy_counts_stay_in_step_or_become_zero(self):
        for point_format, is_kept in [(1, True), (6, False)]:
            source = patched(make_las(300, "1.4", point_format), 107, "I", 300)
            written = self.output(*JOB, stdin=source)
            counts = struct.unpack_from("<6Q", written, 247)
            self.assertEqual(struct.unpack_from("<6I", written, 107), counts if is_kept else (0,) * 6)

    def test_waveforms_move_and_indexes_go(self):
        waves, index = extended(b"LASF_Spec", 65535, b"waves"), extended(b"LAStools", 30, b"index")
        old = make_las(300, "1.3", 4)
        new = make_las(300, "1.4", 9, vlrs=[vlr("copc"), vlr()])
        for source in [
            patched(old, 227, "Q", len(old)) + waves,
            patched(new, 227, "QQI", len(new) + len(index), len(new), 3) + index + waves + index,
            patched(new, 227, "QQI", len(new), len(new) + len(waves), 1) + waves + index,
        ]:
            written = self.output(*JOB, stdin=source)
            self.assertEqual(written[number(written, 227, "Q") :], waves)
            self.assertFalse(b"copc" in written or b"LAStools" in written)
            points = self.output(*JOB, "--to", "raw", stdin=source)
            self.assertEqual(loaded(written).points.array.tobytes(), points)
            self.assertEqual(self.output("-p", "true", stdin=written), written)
            self.refusal(*JOB, *[self.write("a", source)] * 2, naming=["waveform"])

    def test_waveforms_that_are_elsewhere_or_gone(self):
        source = make_las(300, "1.3", 4)
        self.assertEqual(number(self.output(*JOB, stdin=patched(source, 227, "Q", 10**6)), 227, "Q"), 0)
        run = self.launch(*JOB, stdin=patched(source, 6, "H", 4))
        self.assertEqual((run.returncode, b".wdp" in run.stderr), (0, True))

    def test_records_after_the_points_as_laszip_writes_them_to_a_pipe(self):
        piped = patched(TILE, 235, "Q", 999) + b"\xff" * 8
        self.assertEqual(self.output(*JOB, stdin=piped), self.output(*JOB, stdin=TILE))

    def test_bytes_after_the_points_are_no_points(self):
        source, whole = LEGACY + b"?" * 68, self.output(*JOB, stdin=LEGACY)
        self.assertEqual(self.output("-p", "true", "-c", stdin=source), b"300\n")
        self.assertEqual(self.output(*JOB, stdin=LEGACY + bytes(68)), whole)
        run = self.launch(*JOB, stdin=source)
        self.assertEqual((run.stdout, f"byte {len(LEGACY)}".encode() in run.stderr), (whole, True))
        for name, content in [("a.las", source), ("a.las.gz", gzip.compress(source))]:
            self.refusal(*JOB, self.write(name, content), "-o", name, status=2, naming=["after its points"])

    def test_a_table_that_starts_alike(self):
        self.assertEqual(self.output("-p", "LASF > 1", stdin="LASF,b\n1,2\n3,4\n"), b"LASF,b\n3,4\n")


class Options(LasCase):
    def setUp(self):
        super().setUp()
        self.path, self.cloud = self.write("tile.las", TILE), loaded(TILE)
        self.kept = ground(self.cloud)

    def read(self, name):
        return (self.folder / name).read_bytes()

    def test_selections_by_every_way_in(self):
        places, z = np.arange(300), np.asarray(self.cloud.z)
        self.write("mask", (places % 3 == 0).tobytes())
        packed = self.write("tile.las.gz", gzip.compress(TILE))
        for options, kept in [
            (JOB, self.kept),
            ([*JOB, "-v"], ~self.kept),
            ([*JOB, "-m", 7], np.flatnonzero(self.kept)[:7]),
            ([*JOB, "-m", 0], []),
            ([*JOB, "--limit", 99], self.kept & (places < 99)),
            ([*JOB, "--mask", "mask"], self.kept & (places % 3 == 0)),
            (["-p", "i > 0 and z > prev(z)"], 1 + np.flatnonzero(np.diff(z) > 0)),
        ]:
            with self.subTest(options):
                written = self.output(*options, self.path)
                self.assert_holds(written, TILE, kept)
                for way in [["-"], [packed], *([self.path, "-k", kernel] for kernel in KERNELS)]:
                    for size in [1, 1000]:
                        self.assertEqual(
                            self.output(*options, *way, "-j", 3, "--chunk-size", size, stdin=TILE), written
                        )

    def test_a_pipe_that_is_not_copied_to_a_file_first(self):
        for options in [[], ["-m", 9], ["--limit", 99]]:
            written = self.output(*JOB, *options, self.write("a", LEGACY))
            self.assertEqual(self.output(*JOB, *options, "-j", 3, "--chunk-size", 100, stdin=LEGACY), written)

    def test_shards(self):
        kept = (np.arange(300) % 2 == 0) & (np.diff(np.asarray(self.cloud.z), prepend=np.inf) > 0)
        for part in range(3):
            written = self.output("-p", "i > 0 and i % 2 == 0 and z > prev(z)", self.path, "--shard", f"{part + 1}/3")
            self.assert_holds(written, TILE, kept & (np.arange(300) // 100 == part))

    def test_rejects_folders_compression_and_in_place(self):
        self.output(*JOB, self.path, self.write("old.las", LEGACY), "-o", "out/")
        self.assert_holds(self.read("out/tile.las"), TILE, self.kept)
        self.assert_holds(self.read("out/old.las"), LEGACY, ground(loaded(LEGACY)))
        self.output(*JOB, self.path, "-o", self.path, "--rejects", "rest.las.gz")
        self.assert_holds(self.read("tile.las"), TILE, self.kept)
        self.output("-p", "true", "rest.las.gz", "-o", "rest.las.gz")
        self.assert_holds(gzip.decompress(self.read("rest.las.gz")), TILE, ~self.kept)
        self.write("tile.lax", "an index")
        self.refusal(*JOB, self.path, "-o", self.path, status=2, naming=[".lax"])

    def test_a_header_after_other_bytes(self):
        written = self.output(*JOB, "-f", "las", "--skip-bytes", 5, self.write("a", b"12345" + TILE))
        self.assert_holds(written, TILE, self.kept)

    def test_joining(self):
        more = make_las(77)
        both = loaded(TILE)
        array = np.concatenate([both.points.array, loaded(more).points.array])
        both.points = laspy.PackedPointRecord(array, both.point_format)
        source = saved(both)
        self.output(*JOB, self.path, "-", "-o", "kept.las", "--rejects", "rest.las", stdin=more)
        self.assert_holds(self.read("kept.las"), source, ground(loaded(source)))
        self.assert_holds(self.read("rest.las"), source, ~ground(loaded(source)))

    def test_joining_withdraws_the_ranges_of_extra_bytes(self):
        path = self.write("a", patched(make_las(extras=EXTRAS[:1]), 375 + 54 + 3, "B", 7))
        self.assertEqual([self.output(*JOB, *[path] * count)[375 + 54 + 3] for count in [1, 2]], [7, 1])

    def test_what_is_not_joined(self):
        system = vlr("LASF_Projection", 2112, b"a system\0")
        for other, words in [
            (make_las(point_format=6), "differs"),
            (make_las(scale=0.1), "scale"),
            (make_las(offset=0.0), "offset"),
            (make_las(vlrs=[system]), "coordinate system"),
            (make_las(evlrs=[system]), "coordinate system"),
            (patched(TILE, 6, "H", 1), "GPS time"),
        ]:
            for job in [["-o", "kept.las"], ["-e", "summary"]]:
                self.refusal(*JOB, self.path, "-", *job, stdin=other, naming=[words])
            self.assertFalse((self.folder / "kept.las").exists())
        before, after = self.write("a", make_las(vlrs=[system])), self.write("b", make_las(evlrs=[system]))
        self.assertEqual(len(loaded(self.output("-p", "true", before, after)).points), 600)
        source = make_las(extras=EXTRAS)
        rescaled = self.write("a", patched(source, 375 + 54 + 192 + 112, "d", 3))
        self.refusal(*JOB, "-", rescaled, stdin=source, naming=["extra bytes"])

    def test_conversions(self):
        def converted(to, *options):
            return io.BytesIO(self.output(*JOB, self.path, "--to", to, *options))

        self.assert_same_fields(PlyData.read(converted("ply"))["vertex"].data, self.cloud, self.kept)
        self.assert_same_fields(PointCloud.from_fileobj(converted("pcd")).pc_data, self.cloud, self.kept)
        self.assert_same_fields(np.genfromtxt(converted("text", "--header"), names=True), self.cloud, self.kept)
        self.assertEqual(converted("raw").read(), self.cloud.points.array[self.kept].tobytes())

    def test_chosen_fields_in_large_and_small_chunks(self):
        source = make_las(3000)
        cloud = loaded(source)
        for size in [100, 10**6]:
            table = self.array(*JOB, "-v", "-s", "overlap,i,X,x", "--chunk-size", size, stdin=source)
            for name, values in [("i", np.arange(3000)), *((name, cloud[name]) for name in ["overlap", "X", "x"])]:
                np.testing.assert_array_equal(table[name], np.asarray(values)[~ground(cloud)])

    def test_other_results(self):
        self.assertEqual(self.output(*JOB, self.path, "-c"), b"%d\n" % self.kept.sum())
        for emit, expected in [("index", np.flatnonzero(self.kept)), ("mask", self.kept)]:
            np.testing.assert_array_equal(np.load(io.BytesIO(self.output(*JOB, self.path, "-e", emit))), expected)
        rows = [line.split("\t") for line in self.output(*JOB, self.path, "-e", "summary").decode().splitlines()[1:]]
        self.assertEqual([row[0] for row in rows], ["x", "y", "z", *self.cloud.point_format.dimension_names])
        for name, _, _, least, greatest, _ in rows:
            values = np.asarray(self.cloud[name])[self.kept]
            self.assertEqual((float(least), float(greatest)), (values.min(), values.max()), name)
        self.assertIn(b"Kept: %d of 8" % self.kept[:8].sum(), self.output(*JOB, self.path, "--limit", 8, "--explain"))

    def test_lines_with_names_and_coords(self):
        lines = [f"tile.las\t{k}\t{self.cloud.X[k]}" for k in np.flatnonzero(self.kept)]
        self.assertEqual(self.output(*JOB, "-H", "-s", "coords,X", "tile.las").decode().splitlines(), lines)

    def test_info(self):
        for path in [self.path, "-"]:
            (array,) = json.loads(self.output("--info", "--json", path, stdin=TILE))["files"][0]["arrays"]
            names = [field["name"] for field in array["fields"]]
            self.assertEqual(names, ["x", "y", "z", *self.cloud.point_format.dimension_names])
            self.assertEqual([float(word) for word in array["first"][1].split()], [self.cloud[n][1] for n in names])
            self.assertEqual(array["elements"], 300)
            self.assertIn("version 1.4, point format 7", array["details"])

    def test_what_can_not_be_written(self):
        self.refusal("-o", "a.las", stdin="1", status=2, naming=["only LAS"])
        self.refusal(*JOB, self.path, "-o", "a.laz", status=2, naming=["LAZ", "laszip -stdin"])
        for options in [["-s", "x,y"], ["-e", "index", "--to", "las"]]:
            self.refusal(*JOB, self.path, *options, status=2, naming=["whole points"])


class Together(LasCase):
    """A tile with a label and a name for each point."""

    SOURCE = make_las(3000, extras=[*EXTRAS, laspy.ExtraBytesParams("plain", "36u1")], evlrs=[vlr()])
    LABELS = np.arange(3000, dtype="i2") * 7 % 5
    NAMES = np.array([f"p{k}\n" for k in range(3000)])

    def setUp(self):
        super().setUp()
        self.cloud = loaded(self.SOURCE)
        self.write("tile.las", self.SOURCE)
        self.write("names.txt", "".join(self.NAMES))
        np.save(self.folder / "label.npy", self.LABELS)

    def assert_rows(self, folder, kept, tile="tile.las"):
        written = (self.folder / folder / tile).read_bytes()
        self.assert_holds(gzip.decompress(written) if tile.endswith(".gz") else written, self.SOURCE, kept)
        np.testing.assert_array_equal(np.load(self.folder / folder / "label.npy"), self.LABELS[kept])
        self.assertEqual((self.folder / folder / "names.txt").read_text(), "".join(self.NAMES[kept]))

    def test_carried_or_tested_in_any_place(self):
        z, plain, normal = (np.asarray(self.cloud[name]) for name in ["z", "plain", "normal"])
        tests = {
            "label == 2": self.LABELS == 2,
            "tile.classification < 12 and tile.z > 100 or label == 2": ground(self.cloud) | (self.LABELS == 2),
            "tile.z > prev(tile.z) and label > 0": np.r_[False, np.diff(z) > 0] & (self.LABELS > 0),
            "sum(tile.plain[3:] > 99) > 18 + label": (plain[:, 3:] > 99).sum(1) > 18 + self.LABELS,
            "norm(tile.normal) < 70": np.linalg.norm(normal, axis=1) < 70,
        }
        self.write("tile.las.gz", gzip.compress(self.SOURCE))
        ways = itertools.cycle([[], ["-j3", "--chunk-size=999"], ["-j2", "--chunk-size=20K"], ["-j1"]])
        for (test, kept), tile, first in itertools.product(tests.items(), ["tile.las", "tile.las.gz"], range(3)):
            names = np.roll([tile, "label.npy", "names.txt"], first)
            arguments = ["--together", "-p", test, *names, *next(ways), "-k", KERNELS[first % len(KERNELS)]]
            with self.subTest(arguments):
                self.output(*arguments, "-o", "k/", "--rejects", "r/")
                self.assert_rows("k", kept, tile)
                self.assert_rows("r", ~kept, tile)

    def test_two_tiles_of_which_one_is_piped(self):
        self.write("tile.las", TILE)
        kept = np.asarray(loaded(TILE).z) > np.asarray(loaded(LEGACY).z)
        for options, rows in [
            ([], kept),
            (["-m9"], np.flatnonzero(kept)[:9]),
            (["--limit=99"], np.flatnonzero(kept[:99])),
        ]:
            job = ["--together", "--names=new,old", "-p", "new.z > old.z", "tile.las", "-", "--chunk-size=999"]
            self.output(*job, *options, "-o", "k/", stdin=LEGACY)
            self.assert_holds((self.folder / "k/tile.las").read_bytes(), TILE, rows)
            self.assert_holds((self.folder / "k/old.las").read_bytes(), LEGACY, rows)

    def test_shards_masks_and_in_place(self):
        flags, third = np.arange(3000) % 4 > 0, np.arange(3000) // 1000
        np.save(self.folder / "flags.npy", flags)
        kept = flags & np.r_[False, np.diff(np.asarray(self.cloud.z)) > 0]
        job = ["--together", "-p", "tile.z > prev(tile.z)", "--mask", "flags.npy", "names.txt"]
        for names, part in itertools.product([["tile.las", "label.npy"], ["label.npy", "tile.las"]], range(3)):
            self.output(*names, *job, "--shard", f"{part + 1}/3", "-o", "k/")
            self.assert_rows("k", kept & (third == part))
        self.output("label.npy", "tile.las", *job, "-o", ".")
        self.assert_rows(".", kept)

    def test_conversions(self):
        kept = self.LABELS == 2
        for names in itertools.permutations(["tile.las", "label.npy"]):
            self.output("--together", "-p", "label == 2", *names, "-o", "k.npz")
            self.assert_same_fields(np.load(self.folder / "k.npz")["tile"], self.cloud, kept)
            self.output("--together", "-p", "label == 2", *names, "--to", "npy", "-o", "k/")
            self.assert_same_fields(np.load(self.folder / "k/tile.npy"), self.cloud, kept)
        self.output(*JOB, "tile.las", "-o", "k.npz")
        self.assert_same_fields(np.load(self.folder / "k.npz")["tile"], self.cloud, ground(self.cloud))

    def test_unequal_counts(self):
        for rows, first in itertools.product([2999, 3001], [0, 1]):
            self.write("names.txt", "a\n" * rows)
            names = np.roll(["tile.las", "names.txt"], first)
            self.refusal("--together", "-p", "tile.z > 0", *names, "-o", "k/", naming=[*names, str(rows)])
            self.assertEqual(list(self.folder.glob("k/*")), [])


class BadFiles(LimitCase):
    def assert_refused(self, content, *naming):
        for path in [self.write("bad", content), "-"]:
            for job in [["-c"], ["-o", "kept.las"]]:
                self.refusal("-b", "cpu", "-j", 2, *JOB, path, *job, stdin=content, naming=naming, **capped(48))
            self.assertFalse((self.folder / "kept.las").exists())

    def test_laz(self):
        self.assert_refused(patched(LEGACY, 104, "B", 0x83), "LAZ", "laszip")

    def test_short_files(self):
        for length in [100, 300, 400, len(TILE) - 70, len(TILE) - 1]:
            self.assert_refused(TILE[:length], f"byte {length}:")
        self.assert_refused(LEGACY[:-1], f"byte {len(LEGACY) - 34}:", "300", "--limit 299")
        self.assertEqual(len(loaded(self.output("-p", "true", "--limit", 299, stdin=LEGACY[:-1])).points), 299)
        self.refusal(*JOB, "--limit", 9, stdin=TILE[:999], naming=["byte 999:", "--to text"])
        self.works("-s", "i", "--limit", 2, "--to", "text", stdin=TILE[:999], expected=b"0\n1\n")

    def test_contradictions(self):
        for at, layout, value in [
            (24, "B", 2),
            (94, "H", 227),
            (96, "I", 300),
            (104, "B", 11),
            (105, "H", 0),
            (105, "H", 35),
            (107, "I", 299),
            (131, "d", np.nan),
            (235, "Q", 500),
            (247, "Q", 2**63),
            (375 + 20, "H", 99),
        ]:
            self.assert_refused(patched(TILE, at, layout, value), f"byte {at}:")
        self.assert_refused(patched(LEGACY, 107, "I", 0), "byte 227:", "no points")
        self.assert_refused(patched(make_las(extras=EXTRAS), 105, "H", 37), "byte 429:", "extra bytes")
        self.assert_refused(patched(make_las(extras=EXTRAS), 431, "B", 31), "byte 431:", "type")

    def test_a_limit_settles_two_counts(self):
        for count in [299, 300]:
            job = ["-p", "true", "-c", "--limit", count]
            self.works(*job, stdin=patched(TILE, 107, "I", 299), expected=b"%d\n" % count)

    def test_the_size_of_a_header(self):
        self.assert_refused(patched(LEGACY, 96, "I", 64 * MIB + 1), "byte 96:", "64 MiB")
        self.assert_refused(patched(LEGACY, 96, "I", 64 * MIB), "ends before its points")
        largest = patched(LEGACY[:227], 96, "I", 64 * MIB).ljust(64 * MIB) + LEGACY[227:]
        self.works("-p", "true", "-c", stdin=largest, expected=b"300\n", memory=256)
        system = make_las(evlrs=[vlr("LASF_Projection", 2112, b"a\0")])
        self.assert_refused(patched(system, number(system, 235, "Q") + 20, "Q", 64 * MIB), "64 MiB")

    def test_a_large_record_after_the_points_takes_no_memory(self):
        plain = self.output("-p", "true", stdin=make_las())
        source = patched(plain, 235, "QI", len(plain), 1) + extended(b"ours", 1, bytes(65 * MIB))
        self.works("-p", "true", stdin=source, expected=source)
