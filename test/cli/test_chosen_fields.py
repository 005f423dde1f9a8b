"""--select, --names and --header for binary input, against NumPy and Python's csv module."""

import csv
import io
import itertools
import random

import numpy as np
from numpy.lib.recfunctions import repack_fields
from support import Case
from test_oracle import COUNT, Oracle, records, values

TYPE = "t:u64,pos:f32[3],pad[3],id:i16be,ok:u8,w:f64"
DTYPE = [("t", "<u8"), ("pos", "<f4", 3), ("pad", "V3"), ("id", ">i2"), ("ok", "u1"), ("w", "<f8")]
POINTS = "x:f32,y:f32,z:f32"


def side_by_side(*columns):
    return np.hstack([np.ascontiguousarray(column).view("u1").reshape(len(column), -1) for column in columns])


def saved(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def loaded(data):
    return np.load(io.BytesIO(data))


class BinaryFields(Oracle):
    def setUp(self):
        super().setUp()
        self.array = a = records(DTYPE)
        self.input = ["-f", "raw", "-t", TYPE, self.file(a)]
        i = np.arange(COUNT, dtype="<i8")
        self.lists = {
            "ok": side_by_side(a["ok"]),
            "pos": side_by_side(a["pos"]),
            "w,t": side_by_side(a["w"], a["t"]),
            "t,pos,id": side_by_side(a["t"], a["pos"], a["id"]),
            "pos[2], $1 ,`id`": side_by_side(a["pos"][:, 2], a["t"], a["id"]),
            "ok,w,ok,$3,ID": side_by_side(a["ok"], a["w"], a["ok"], a["pos"][:, 1], a["id"]),
            "index(),id,i": side_by_side(i, a["id"], i),
            "i,x": side_by_side(i, a["t"], a["pos"], a["id"], a["ok"], a["w"]),
        }

    def test_each_list_with_each_way_of_selecting(self):
        a, mask = self.array, np.arange(COUNT) % 3 > 0
        ways = [
            ([], np.ones(COUNT, bool)),
            (["-p", "w > 0"], a["w"] > 0),
            (["-p", "id > prev(id)", "-v"], ~np.r_[False, a["id"][1:] > a["id"][:-1]]),
            (["--mask", self.write("mask.npy", saved(mask))], mask),
            (["-p", "false"], np.zeros(COUNT, bool)),
        ]
        for (fields, rows), (options, keep) in itertools.product(self.lists.items(), ways):
            self.expect(rows[keep], *self.input, "-s", fields, *options, rejects=rows[~keep])
        self.check()

    def test_limits_pipes_and_other_outputs(self):
        keep = self.array["w"] > 0
        for fields in ["w,t", "index(),id,i"]:
            rows, job = self.lists[fields], ["-s", fields, "-p", "w > 0"]
            end = np.flatnonzero(keep)[699]
            self.expect(rows[keep][:700], *self.input, *job, "-m", 700, rejects=rows[:end][~keep[:end]])
            self.expect(rows[:999][keep[:999]], *self.input, *job, "--limit", 999)
            self.expect(rows[keep], *self.input[:-1], *job, stdin=self.array.tobytes())
            self.expect(b"%d\n" % keep.sum(), *self.input, *job, "-c", rejects=rows[~keep])
            self.expect(np.flatnonzero(keep), *self.input, *job, "-e", "index", rejects=rows[~keep])
        self.expect(self.lists["w,t"], *self.input, "-s", "w", "-s", "t")
        self.check()

    def test_shards_keep_the_positions_of_the_whole(self):
        parts = [self.output(*self.input, "-s", "i,x", "-p", "w > 0", "--shard", f"{k}/3") for k in (1, 2, 3)]
        self.assertEqual(b"".join(parts), self.lists["i,x"][self.array["w"] > 0].tobytes())

    def test_npy_is_plain_for_one_field_and_structured_for_more(self):
        a, keep = self.array, self.array["w"] > 0
        for source in [self.input, [self.write("a.npy", saved(a))]]:
            for fields, expected in {
                "id": a["id"],
                "pos": a["pos"],
                "pos[1]": a["pos"][:, 1],
                "i": np.arange(COUNT),
                "w,pos,id": repack_fields(a[["w", "pos", "id"]]),
                "i,pos[2]": np.rec.fromarrays([np.arange(COUNT), a["pos"][:, 2]], names="i,pos_2"),
            }.items():
                got = loaded(self.output(*source, "-p", "w > 0", "-s", fields, "--to", "npy"))
                self.assertEqual((got.dtype.descr, got.shape), (expected.dtype.descr, expected[keep].shape), fields)
                self.assertEqual(got.tobytes(), expected[keep].tobytes(), fields)

    def test_npy_carries_fields_that_hold_no_number(self):
        a = np.array([("ash", 1, 2j, "2024-01-31"), ("élm", 0, 3, "NaT")], "U3,i4,c8,M8[D]")
        got = loaded(self.output("-s", "f3,f0", stdin=saved(a)))
        self.assertEqual(
            (got.dtype, got.tobytes()),
            (np.dtype([("f3", "M8[D]"), ("f0", "U3")]), repack_fields(a[["f3", "f0"]]).tobytes()),
        )
        self.assertEqual(self.output("-s", "f2", "--to", "raw", stdin=saved(a)), a["f2"].tobytes())
        self.refusal("-s", "f0", "--to", "text", stdin=saved(a), status=2, naming=["no plain number"])

    def test_columns_of_a_matrix_in_either_order(self):
        matrix = values("<f4")[:5000].reshape(-1, 4)
        for stored in [matrix, np.asfortranarray(matrix)]:
            path, kept = self.write(next(self.names), saved(stored)), matrix[matrix[:, 1] > 0]
            self.expect(kept[:, [3, 0]], path, "-p", "$2 > 0", "-s", "$4,$1", "--to", "raw")
            self.expect(matrix[:, 2], path, "-s", "$3", "--to", "raw")
            self.expect(kept[:, [3, 0]], path, "--names", "a,b,c,d", "-p", "b > 0", "-s", "d,a", "--to", "raw")
            self.expect(kept, "--names", "a,b,c,d", "-p", "b > 0", "--to", "raw", stdin=saved(stored))
        self.check()
        self.assertEqual(self.output(path, "--names", "a,b,c,d", "-p", "b > 0"), self.output(path, "-p", "$2 > 0"))
        self.assertEqual(loaded(self.output(path, "--names", "a,b,c,d", "-s", "d,a")).dtype.names, ("d", "a"))


class TextFields(Case):
    NAMES = ("id", "a, b", "note", "Body Mass", "v")

    def table(self, count=400):
        rng = random.Random(3)
        notes = ["", "plain", "a,b;c\td", 'say "hi"', "two\nlines", "é" * 50, "NA"]
        numbers = ["1e2", "-0.50", "+3", "007", "nan", "0.1000000000000000055", "-2"]
        return [[str(k), rng.choice(notes), rng.choice(notes), *rng.choices(numbers, k=2)] for k in range(count)]

    def spelled(self, rows, **dialect):
        text = io.StringIO()
        csv.writer(text, **dialect).writerows(rows)
        return text.getvalue().encode()

    def test_fields_keep_their_spelling_in_each_dialect(self):
        rows = self.table()
        lists = {"v,id": [4, 0], "`a, b`,Body Mass,$3": [1, 3, 2], "note": [2], "x": range(5), "V,v": [4, 4]}
        for delimiter, end, quoting in itertools.product(",;\t", ["\n", "\r\n"], [csv.QUOTE_MINIMAL, csv.QUOTE_ALL]):
            dialect = {"delimiter": delimiter, "lineterminator": end, "quoting": quoting}
            text = self.spelled([self.NAMES, *rows], **dialect)
            for number, (fields, columns) in enumerate(lists.items()):
                with self.subTest(fields, **dialect):
                    options = [[], ["-j", 3, "--chunk-size", 300], ["-k", "scalar"]][number % 3]
                    kept = self.output("-p", "v > 0", "-s", fields, "--rejects", "r", *options, stdin=text)
                    for got, wanted in [(kept, True), ((self.folder / "r").read_bytes(), False)]:
                        picked = [self.NAMES, *(row for row in rows if (float(row[4]) > 0) == wanted)]
                        self.assertEqual(got, self.spelled([[row[k] for k in columns] for row in picked], **dialect))

    def test_positions_with_shards_limits_and_masks(self):
        rows = [[row[0], row[4]] for row in self.table()]
        path = self.write("t.csv", "id,v\n" + "".join(f"{k},{v}\n" for k, v in rows))
        kept = ["v,i\n", *(f"{v},{k}\n" for k, v in rows if float(v) > 0)]
        job = [path, "-s", "v,i", "-j", 2, "--chunk-size", 100]
        parts = [self.output(*job, "-p", "v > 0", "--shard", f"{k}/4") for k in range(1, 5)]
        self.assertEqual(b"".join(parts).decode(), "".join(kept))
        self.assertEqual(self.output(*job, "-p", "v > 0", "-m", 50).decode(), "".join(kept[:51]))
        mask = self.write("mask", bytes(float(v) > 0 for _, v in rows))
        self.assertEqual(self.output(*job, "--mask", mask).decode(), "".join(kept))
        self.assertEqual(self.output(*job, "--limit", 2).decode(), f"v,i\n{rows[0][1]},0\n{rows[1][1]},1\n")

    def test_text_becomes_binary(self):
        rows = self.table()
        text = self.spelled([self.NAMES, *rows], delimiter=",", lineterminator="\n")
        for options, code in [([], "<f8"), (["-f", "text", "-t", "f32be"], ">f4")]:
            got = loaded(self.output("-s", "v,i,Body Mass", "--to", "npy", *options, stdin=text))
            dtype = [("v", code), ("i", "<i8"), ("Body Mass", code)]
            expected = np.array([(float(row[4]), int(row[0]), float(row[3])) for row in rows], dtype)
            self.assertEqual((got.dtype, got.tobytes()), (expected.dtype, expected.tobytes()))
        self.refusal("-s", "b", "--to", "raw", stdin="a,b\n1,2\n3,oak\n", naming=[":3", "'oak'"])
        self.refusal("-s", "b", "--to", "raw", stdin="a,b\n1,9007199254740993\n", naming=[":2", "2^53"])

    def test_files_as_people_save_them(self):
        for text, options, expected in [
            ("5 0 -1\n7\n", ["-p", ">0", "-s", "i,x"], "0\t5\n3\t7\n"),
            ("0 1", ["-s", "x"], "0\n1\n"),
            ("  a   b\n  1   2\n", ["-s", "b,a"], "b a\n2 1\n"),
            ("# a b\n1 2\n", ["-s", "b,i"], "# b i\n2 0\n"),
            ("\ufeffa,b\r1,2", ["-s", "b"], "b\r2\n"),
            ("Title\na,b\n1,2\n", ["-s", "b"], "b\n2\n"),
            ("# note\na,b\n1,2\n", ["-s", "b", "--keep-preamble"], "# note\nb\n2\n"),
            ("a,b\nm,kg\n1,2\n", ["-s", "b,i", "--header-lines", 2], "b,i\nkg,\n2,0\n"),
            (",a,b\n0,5,6\n", ["-s", "$1,b"], ",b\n0,6\n"),
            ("a\tb\ng1\t5\t6\n", ["-s", "$1,b"], "\tb\ng1\t6\n"),
            ("a;b\n1,5;2,5\n", ["-s", "b", "-p", "a > 1", "--decimal-comma"], "b\n2,5\n"),
            ("a,b\n'x,y',2\n", ["-s", "b,a", "--quote", "'"], "b,a\n2,'x,y'\n"),
            ("i,b\n7,2\n", ["-s", "i,index()"], "i,index\n7,0\n"),
            ("name,v\nash,1\n", ["-s", "$1"], "name\nash\n"),
            ("ash,1\nelm,2\n", ["-s", "$1"], "ash\nelm\n"),
            ("ash,oak\nelm,fir\n", ["-s", "$2", "--no-header"], "oak\nfir\n"),
            ("ash,1\nelm,2\n", ["--names", "tree,n", "-p", "n > 1"], "elm,2\n"),
            ("ash 1\nelm 2\n", ["--names", "tree,n", "-p", "n > 1", "-s", "tree"], "elm\n"),
            ("old,names\n1,2\n", ["--names", "a,b", "--skip-lines", 1, "-s", "b"], "2\n"),
            ("", ["--names", "a,b", "-p", "b > 0"], ""),
        ]:
            with self.subTest(text, options=options):
                self.assertEqual(self.output(*options, stdin=text).decode(), expected)

    def test_refusals_name_the_cause(self):
        table = "a,b\n1,2\n"
        for text, options, status, naming in [
            (table, ["-s", "nope"], 2, ["nope"]),
            (table, ["-s", "a,,b"], 2, ["empty entry"]),
            (table, ["-s", "`a"], 2, ["backquote"]),
            (table, ["-s", "2"], 2, ["$1"]),
            (table, ["-s", "$0"], 2, ["$1"]),
            (table, ["-s", "a", "-e", "index"], 2, ["add i"]),
            ("ash,oak\nelm,fir\n", ["-s", "$2"], 1, ["--header", "--no-header"]),
            ("1 2 3\n4 5\n", ["-s", "$3"], 1, [":2", "$3"]),
            ("1,2,3\n", ["--names", "a,b", "-p", "b > 0"], 2, ["3 columns", "2 names"]),
            ("1,2\n", ["--names", "a,a", "-p", "a > 0"], 2, ["'a'"]),
            (table, ["--names", "c,d", "--header", "-p", "c > 0"], 2, ["--skip-lines"]),
        ]:
            with self.subTest(text, options=options):
                self.refusal(*options, stdin=text, status=status, naming=naming)
        points = np.ones(3, "<f4").tobytes()
        self.refusal("-t", POINTS, "--names", "a,b,c", stdin=points, status=2, naming=["names already"])
        self.refusal("-t", "f32", "--names", "a,b,c", stdin=points, status=2, naming=["f32[4]"])
        self.refusal("-t", "pos:f32[3]", "-s", "pos[3]", stdin=points, status=2, naming=["[2]"])


class HeaderAboveBinary(Case):
    def test_csv_reads_the_names_and_the_values(self):
        a = np.array([(1, (0.5, -2), 7), (-3, (4, 8), 9)], [('a, "b"', "i2"), ("pos", "f4", 2), ("#n", "u1")])
        path = self.write("a.npy", saved(a))
        self.output(path, "-p", "$1 > 0", "--header", "-o", "kept.csv", "--rejects", "others.tsv")
        for name, delimiter, row in [("kept.csv", ",", "1 0.5 -2 7"), ("others.tsv", "\t", "-3 4 8 9")]:
            got = csv.reader((self.folder / name).read_text().splitlines(), delimiter=delimiter)
            self.assertEqual(list(got), [['a, "b"', "pos[0]", "pos[1]", "#n"], row.split()])

    def test_each_kind_of_element_has_names(self):
        data = np.arange(1, 4, dtype="<f4").tobytes()
        for options, expected in [
            (["-t", "f32"], "x\n1\n2\n3\n"),
            (["-t", "f32", "-s", "i,x", "-d", ";", "-m", 1], "i;x\n0;1\n"),
            (["-t", "f32[3]", "-p", "true"], "$1\t$2\t$3\n1\t2\t3\n"),
            (["-t", "f32[3]", "--names", "a,b,c", "-s", "c,a"], "c\ta\n3\t1\n"),
            (["-t", "c64", "-p", "true", "--limit", 1], "re\tim\n1\t2\n"),
            (["-t", POINTS, "-p", "false"], "x\ty\tz\n"),
        ]:
            with self.subTest(options=options):
                self.assertEqual(self.output(*options, "--header", "--to", "text", stdin=data).decode(), expected)

    def test_only_the_first_shard_has_it(self):
        path = self.write("a.npy", saved(np.arange(1, 5)))
        parts = [self.output(path, "--header", "--to", "text", "--shard", f"{k}/2") for k in (1, 2)]
        self.assertEqual(parts, [b"x\n1\n2\n", b"3\n4\n"])

    def test_it_is_refused_where_no_text_is_written(self):
        for options in [[], ["-c"], ["-e", "index", "--to", "text"]]:
            self.refusal("--header", *options, stdin=saved(np.arange(3)), status=2, naming=["--to text"])
