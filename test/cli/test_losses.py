"""No output destroys, mislabels or exposes what the run reads, and none appears before its checksum has passed."""

import gzip
import io
import itertools
import lzma
import os
import stat
import struct
import wave
import zipfile

import numpy as np
import safetensors.numpy
from support import Case

TABLE = "id,temp\n1,5\n2,30\n"


def saved(array):
    np.save(stored := io.BytesIO(), array)
    return stored.getvalue()


def sound(*samples, before=b"", after=b""):
    with wave.open(stored := io.BytesIO(), "wb") as writer:
        writer.setparams((1, 2, 8000, 0, "NONE", ""))
        writer.writeframes(struct.pack(f"<{len(samples)}h", *samples))
    body = stored.getvalue()[8:36] + before + stored.getvalue()[36:] + after
    return b"RIFF" + struct.pack("<I", len(body)) + body


def cloud(viewpoint):
    return f"VERSION 0.7\nFIELDS x\nSIZE 4\nTYPE F\nWIDTH 1\nHEIGHT 1\n{viewpoint}POINTS 1\nDATA ascii\n1\n"


class FolderCase(Case):
    def contents(self):
        return {path: path.read_bytes() for path in self.folder.rglob("*") if path.is_file()}

    def changes_nothing(self, *arguments, status=2, **options):
        before = self.contents()
        self.refusal(*arguments, status=status, **options)
        self.assertEqual(self.contents(), before, arguments)


class Overwrites(FolderCase):
    def test_only_an_inputs_own_elements_replace_it(self):
        self.write("a", "5 6\n"), self.write("b", "7\n")
        (self.folder / "link").symlink_to("a")
        os.link(self.folder / "a", self.folder / "twin")
        others = [["-c"], ["-e", "index"], ["-e", "mask"], ["-e", "scan"], ["-e", "summary"], ["--explain"]]
        others += [["--to", "npy"], ["-s", "i"], ["-s", "index()"], ["--limit", 1], ["--skip-bytes", 2], ["b"]]
        for options, name in itertools.product(others, ["a", "link", "twin"]):
            self.changes_nothing("a", *options, "-o", name, naming=["input a"])
        for options in [["--to", "npy"], ["--limit", 1], ["b"]]:
            self.changes_nothing("a", *options, "--rejects", "a")

    def test_a_folder_is_checked_before_anything_is_written(self):
        self.write("a.txt", "5 -6\n"), self.write("b.txt", "7\n"), self.write("w", sound(1, after=b"LIST\0\0\0\0"))
        self.changes_nothing("-c", "a.txt", "b.txt", "-o", "./")
        self.changes_nothing("-p", ">0", "a.txt", "w", "-o", "./", naming=["chunks"])
        self.changes_nothing("-p", ">0", "-c", "a.txt", "w", "--rejects", "./")
        (self.folder / "d").mkdir()
        (self.folder / "d/b.txt").symlink_to("../a.txt")
        self.changes_nothing("a.txt", "b.txt", "-o", "d/")
        self.output("-p", ">0", "a.txt", "b.txt", "-o", "./")
        self.assertEqual((self.folder / "a.txt").read_text(), "5\n")

    def test_masks_and_lists(self):
        self.write("a", "5\n6\n"), self.write("m", "1\n1\n"), self.write("l", "5\n")
        self.changes_nothing("--mask", "m", "a", "-o", "m", naming=["mask m"])
        self.changes_nothing("--mask", "m", "a", "-e", "mask", "--rejects", "m")
        self.changes_nothing("--mask", "a", "a", "-e", "mask", "-o", "a")
        self.changes_nothing("-p", "x in @l", "a", "-o", "l", naming=["list l"])
        self.output("--mask", "m", "-p", ">5", "a", "-e", "mask", "-o", "m")
        self.assertEqual((self.folder / "m").read_text(), "0\n1\n")

    def test_archives(self):
        self.write("m", safetensors.numpy.save({"a": np.ones(2), "b": np.ones(2)}))
        self.changes_nothing("--member", "a", "m", "-o", "m")
        self.write("b.npy", "1\n")
        self.changes_nothing("-p", "x in @b.npy", "m", "-o", "./")

    def test_text_keeps_all_that_stands_above_its_rows(self):
        for above, options in [("\ufeff# buoy 4\n\n", []), ("Spring\n", []), ("1\n2\n", ["--skip-lines", 2])]:
            self.write("a", above + TABLE)
            self.output("-p", "temp > 9", *options, "a", "-o", "a", "--rejects", "r")
            self.assertEqual((self.folder / "a").read_text(), above + "id,temp\n2,30\n")
            self.assertEqual((self.folder / "r").read_text(), "id,temp\n1,5\n")
        self.output("-s", "temp", self.write("a", "# buoy 4\n" + TABLE), "-o", "a")
        self.assertEqual((self.folder / "a").read_text(), "# buoy 4\ntemp\n5\n30\n")

    def test_what_the_format_would_not_write_back(self):
        tags = b"LIST\4\0\0\0INFO"
        for content, options, lost in [
            (TABLE + "# moved\n3,40\n", ["-p", "temp > 9"], "comment"),
            ("1\n# moved\n2\n", [], "comment"),
            (sound(5, before=tags), [], "chunks"),
            (sound(5, after=tags), ["-m", 1], "chunks"),
            (saved(np.ones((2, 3))), [], "shape"),
            (gzip.compress(b"1\n"), [], "format"),
        ]:
            self.write("a", content)
            self.changes_nothing(*options, "a", "-o", "a", naming=[lost])

    def test_files_that_lose_nothing_else(self):
        for content, options, expected in [
            (sound(5, 0), [], sound(5)),
            (saved(np.eye(2)), ["-p", "$1 > 0"], saved(np.eye(2)[:1])),
            (saved(np.arange(3)), [], saved(np.arange(1, 3))),
        ]:
            self.output(*options, self.write("a", content), "-o", "a")
            self.assertEqual((self.folder / "a").read_bytes(), expected)


class Names(FolderCase):
    def test_a_name_gives_its_format(self):
        for name, start in [("k.ply", b"ply\n"), ("k.PCD", b"# .PCD"), ("k.npy", b"\x93NUMPY"), ("k.bin", bytes(7))]:
            self.output("-p", "temp > 9", "-o", name, stdin="id,temp\n0,30\n")
            self.assertTrue((self.folder / name).read_bytes().startswith(start), name)

    def test_a_name_that_cannot_be_honoured(self):
        for name in ["k.parquet", "k.wav", "k.json", "k.csv.bz2", "k.nii.gz", "k.pt"]:
            for option in ["-o", "--rejects"]:
                self.changes_nothing("-p", "temp > 9", option, name, stdin=TABLE, naming=["--to"])
        for report in [["-c"], ["-e", "summary"], ["--explain"]]:
            self.changes_nothing(*report, "-o", "k.npy", stdin="1", naming=["--to"])

    def test_the_option_wins(self):
        for report, name, expected in [([], "k.npz", "7\n"), ([], "k.npy", "7\n"), (["-c"], "k.ply", "1\n")]:
            self.output(*report, "--to", "text", "-o", name, stdin="7")
            self.assertEqual((self.folder / name).read_text(), expected)

    def test_a_name_that_was_the_inputs_keeps_its_format(self):
        self.output(self.write("a.bin", saved(np.ones(2))), "-o", "d/")
        self.assertEqual((self.folder / "d/a.bin").read_bytes(), saved(np.ones(2)))


class Checksums(FolderCase):
    ARRAYS = {"a": np.float32([1, 2]), "b": np.arange(400_000).astype("u1")}

    def spoilt(self, content):
        return gzip.compress(content, 0).replace(np.float32([1, 2]).tobytes(), np.float32([1, 8]).tobytes(), 1)

    def test_members_wait_for_the_checksum_of_their_file(self):
        whole = safetensors.numpy.save(self.ARRAYS)
        self.write("bad", self.spoilt(whole)), self.write("good", gzip.compress(whole))
        for options in [[], ["--member", "a"], ["--member", "a*"], ["-m", 1], ["--limit", 1]]:
            self.changes_nothing("bad", *options, "-o", "d/", status=1, naming=["checksum"])
        self.refusal("-c", "bad", "good", "-o", "counts")
        self.assertEqual((self.folder / "counts").read_text(), "good:a:2\ngood:b:398437\n")
        self.output("good", "-m", 5, "-o", "d/")
        for name, array in self.ARRAYS.items():
            np.testing.assert_array_equal(np.load(self.folder / f"d/{name}.npy"), array[array != 0][:5])

    def test_a_run_that_ends_early_reads_on(self):
        long = saved(np.concatenate([np.float32([1, 2]), np.ones(600_000, "f4")]))
        with zipfile.ZipFile(stored := io.BytesIO(), "w") as archive:
            archive.writestr("a.npy", long)
        changed = stored.getvalue().replace(np.float32([1, 2]).tobytes(), np.float32([1, 8]).tobytes(), 1)
        self.write("plain", long)
        for content, early in itertools.product([self.spoilt(long), changed], [["-m", 2], ["--limit", 2]]):
            self.write("bad", content)
            self.changes_nothing("bad", *early, "-o", "k", status=1, naming=["checksum"])
            self.changes_nothing("plain", "bad", *early, "-o", "k", status=1, naming=["checksum"])
        self.changes_nothing("bad", "--shard", "1/2", "-o", "k", status=1, naming=["checksum"])
        self.write("bad", self.spoilt(long))
        self.changes_nothing("plain", "--mask", "bad", "-m", 2, "-o", "k", status=1, naming=["checksum"])
        for pack in [gzip.compress, lzma.compress]:
            self.output("-m", 2, "-o", "k", stdin=pack(long))
            np.testing.assert_array_equal(np.load(self.folder / "k"), [1, 2])


class Rights(Case):
    def test_a_new_file_is_no_more_readable_than_its_inputs(self):
        self.write("open", "1\n").chmod(0o644)
        for mode, expected in [(0o600, 0o600), (0o400, 0o600), (0o640, 0o640), (0o444, 0o644)]:
            self.write(name := f"{mode:o}", "1\n").chmod(mode)
            for arguments, made in [
                ([name, "-o", "k"], "k"),
                ([name, "--rejects", "k"], "k"),
                (["open", name, "-o", "k"], "k"),
                (["open", name, "-c", "-o", "k"], "k"),
                (["open", name, "-o", "d/"], f"d/{name}"),
            ]:
                self.output(*arguments, umask=0o022)
                self.assertEqual(stat.S_IMODE((self.folder / made).stat().st_mode), expected, arguments)
                (self.folder / made).unlink()
        self.assertEqual(stat.S_IMODE((self.folder / "d/open").stat().st_mode), 0o644)

    def test_another_group_gets_nothing(self):
        if os.geteuid() != 0:
            self.skipTest("needs root, to give a file to another group")
        self.write("a", "1\n").chmod(0o640)
        os.chown(self.folder / "a", -1, os.getegid() + 1)
        self.output("a", "-o", "k", umask=0o022)
        self.assertEqual(stat.S_IMODE((self.folder / "k").stat().st_mode), 0o600)


class WrittenText(Case):
    def test_chosen_fields_read_back_as_rows(self):
        for text, fields, expected in [
            ("k,v\na,\nb, \nc,2\n", "v", 'v\n""\n" "\n2\n'),
            ("n\tink\n7\t#f00\n8\t #\n9\t#N/A\n", "ink,n", 'ink\tn\n"#f00"\t7\n" #"\t8\n#N/A\t9\n'),
            ("n,#k\n1,2\n", "`#k`,n", '"#k",n\n2,1\n'),
            ("k,v\n,\n", "v,k", "v,k\n,\n"),
        ]:
            self.assertEqual(self.output("-s", fields, stdin=text).decode(), expected)
            rows = self.output("--header", "-p", "true", "-c", stdin=expected)
            self.assertEqual(int(rows), text.count("\n") - 1)
        self.refusal("-s", "v", "--quote", "", stdin="k,v\na,1\nb,\n", naming=[":3:", "--quote"])

    def test_a_vcf_stays_one(self):
        head, row = "##fileformat=VCFv4.2\n##note=x\n#CHROM\tPOS\tQUAL\n", "1\t10\t50\n"
        self.assertEqual(self.output("-p", "QUAL > 30", stdin=head + row + "1\t20\t7\n").decode(), head + row)
        self.assertEqual(self.output("-s", "CHROM,POS", stdin=head + row), b"#CHROM\tPOS\n1\t10\n")

    def test_no_name_that_we_add_is_a_formula(self):
        for sign in "=+-@":
            self.write("a.npy", saved(np.ones(1, [(sign + "1", "i2"), ("b", "i2")])))
            for options, start in [(["--header"], f"'{sign}1"), (["-e", "summary"], f"'{sign}1\t1\t")]:
                for name in ["k.csv", "k.tsv"]:
                    self.output("-p", "true", "a.npy", *options, "-o", name)
                    self.assertIn(start, (self.folder / name).read_text())
            self.assertEqual(
                self.output("-p", "1", "a.npy", "--header", "--to", "text").decode(), f"{sign}1\tb\n1\t1\n"
            )
        self.write("=a", "1"), self.write("b", "1")
        self.output("-c", "=a", "b", "-o", "k.csv")
        self.assertEqual((self.folder / "k.csv").read_text(), "'=a:1\nb:1\n")

    def test_messages_escape_direction_marks(self):
        for mark in "\u061c\u200e\u200f\u202a\u202e\u2066\u2069":
            self.assertNotIn(mark, self.refusal(stdin=f"1\na{mark}b\n", naming=["\\x"]))


class Joining(Case):
    def test_units_must_agree(self):
        self.write("a", "k,t\ns,degC\n1,5\n"), self.write("b", 'k,t\r\n"s","degC"\r\n1,6\r\n')
        self.write("c", "k,t\ns,degF\n1,41\n")
        test = ["-p", "t > 0", "--header-lines", 2]
        self.assertEqual(self.output(*test, "a", "b"), b"k,t\ns,degC\n1,5\n1,6\r\n")
        for options in [[], ["-e", "summary"], ["--to", "npy"]]:
            self.refusal(*test, *options, "a", "c", naming=["c: its header"])

    def test_viewpoints_must_agree(self):
        self.write("a", cloud("")), self.write("b", cloud("VIEWPOINT 0.0 0 0 1.0 0 0 0\n"))
        self.write("c", cloud("VIEWPOINT 0 0 9 1 0 0 0\n"))
        self.assertEqual(self.output("a", "b", "--to", "text"), b"1\n1\n")
        self.refusal("a", "c", naming=["VIEWPOINT"])
