"""Lists that predicates read as @FILE."""

import gzip
import random
import struct

import numpy as np
from support import KERNELS, Case

TABLE = "name,n\nash,1\nelm,2\noak tree,3\n7,4\n"


class Lists(Case):
    def positions(self, predicate, content, data=TABLE, *options):
        self.write("list", content)
        job = ["-p", predicate, "-e", "index", "--to", "text", *options]
        (found,) = {self.output("-k", kernel, *job, stdin=data) for kernel in KERNELS}
        return list(map(int, found.split()))

    def test_many_names(self):
        rng = random.Random(1)
        names = [f"rs{rng.randrange(50000)}" * rng.choice([1, 1, 5]) for _ in range(40000)]
        wanted, table = names[:20000], "id\tv\n" + "".join(f"{name}\t1\n" for name in names[15000:])
        members = set(wanted)
        expected = [k for k, name in enumerate(names[15000:]) if name in members]
        self.assertEqual(self.positions("id in @list", "\n".join(wanted), table, "-j", 3), expected)

    def test_several_lists_over_files_of_several_types(self):
        values = np.arange(-50, 100)
        lists = {"a": [*range(-9, 60, 2), 0.5, 2**60], "b": range(0, 99, 3)}
        for name, items in lists.items():
            self.write(name, "\n".join(map(str, items)))
        written = range(20, 40)
        expected = (np.isin(values, lists["a"]) & ~np.isin(values, lists["b"]) | np.isin(values, written)).sum()
        names = [self.write("text", " ".join(map(str, values))).name]
        for kind in ["i1", "f4", "i8", "f8"]:
            names.append(kind + ".npy")
            np.save(self.folder / names[-1], values.astype(kind))
        tests = ["x in @a and x not in @b", f"x in {tuple(written)}"]
        for predicate in [" or ".join(tests), " or ".join(tests[::-1])]:
            counts = self.output("-c", "-j", 4, "-p", predicate, *names * 3).decode()
            self.assertEqual(counts.split(), [f"{name}:{expected}" for name in names * 3])

    def test_however_the_file_was_saved(self):
        for field, first, second in [("name", "ash", "oak tree"), ("n", "1", "3.0")]:
            plain = f"{first}\n{second}\n"
            for content in [
                plain,
                plain.rstrip(),
                plain.replace("\n", "\r\n"),
                plain.replace("\n", "\r"),
                "\ufeff" + plain,
                f"\n  {first}\t\n\n{second} \n{first}\n\n",
                f'"{first}"\n"{second}"\n',
                gzip.compress(plain.encode()),
            ]:
                self.assertEqual(self.positions(f"{field} in @list", content), [0, 2], content)

    def test_doubled_quotes(self):
        self.assertEqual(self.positions("n in @list", '"a""b"\n', 'n,v\nab,1\n"a""b",2\n'), [1])

    def test_numbers_compare_as_numbers_unless_asked(self):
        table = "zip,v\n007,1\n7.0,2\n7,3\n"
        self.assertEqual(self.positions("zip in @list", "7\n", table), [0, 1, 2])
        self.assertEqual(self.positions("zip in text(@list)", "7\n", table), [2])
        self.assertEqual(self.positions("zip in @list and zip not in text(@list)", "7\n", table), [0, 1])

    def test_long_integers_keep_all_their_digits(self):
        ids = [2**53, 2**53 + 1, 2**64 - 1, 2**64 - 2, -(2**63), 1 - 2**63, 5]
        wanted = "".join(f"{k}\n" for k in ids[1::2])
        self.assertEqual(self.positions("in @list", wanted, "\n".join(map(str, ids))), [1, 3, 5])
        data = struct.pack("<4Q", *ids[:4])
        self.assertEqual(self.positions("in @list", wanted, data, "-f", "raw", "-t", "u64"), [1, 3])

    def test_an_empty_list_suits_any_field(self):
        self.assertEqual(self.positions("name in @list or n * 2 in @list", ""), [])
        self.assertEqual(self.positions("not in @list", "\n", b"ab", "-f", "raw", "-t", "u8"), [0, 1])

    def test_names_of_files(self):
        self.write("my list's.txt", "elm\n")
        self.assertEqual(self.positions('name in @"my list\'s.txt" or (n in @./list)', "3"), [1, 2])

    def test_from_standard_input(self):
        self.assertEqual(self.output("-p", "name in @-", "-s", "n", self.write("t", TABLE), stdin="elm\n"), b"n\n2\n")
        self.refusal("-p", "name in @-", stdin=TABLE, status=2, naming=["standard input"])

    def test_a_mixture_is_refused_until_it_is_called_text(self):
        self.assertEqual(self.positions("name in text(@list)", "ash\n7\n"), [0, 3])
        naming = ["'7' on line 2", "'ash' on line 1", "text(@list)", "^"]
        self.refusal("-p", "name in @list", stdin=TABLE, status=2, naming=naming)

    def test_what_is_no_list(self):
        for content, words in [
            ("1,2,3\n", "several values"),
            ("ash\t1\n", "several values"),
            ("ash\n".encode("utf-16"), "UTF-16"),
            (struct.pack("<3i", 1, 2, 3), "binary"),
            (b"1\n" * 10_000_001, "10 million"),
        ]:
            self.write("list", content)
            self.refusal("-p", "n in @list", stdin=TABLE, status=2, naming=[words, "^"])
        self.refusal("-p", "n in @/dev/zero", stdin=TABLE, status=2, naming=["binary"])

    def test_a_list_that_cannot_be_read_leaves_the_output_alone(self):
        self.write("cut.gz", gzip.compress(b"1\n" * 1000)[:-5])
        kept = self.write("kept", "old")
        for name in ["absent", "cut.gz", "."]:
            self.refusal("-p", f"n in @{name}", "-o", kept, stdin=TABLE, naming=[f"{name}: ", "^"])
        self.refusal("-p", "n in @~/list", stdin=TABLE, status=2, naming=["in full"])
        self.assertEqual(kept.read_text(), "old")

    def test_words_against_binary_data(self):
        self.write("list", "a\x1b[31m\n")
        message = self.refusal("-f", "raw", "-t", "u8", "-p", "in @list", status=2, naming=["binary"])
        self.assertNotIn("\x1b", message)
