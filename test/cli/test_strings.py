"""Tests of a table's fields as text, against Python's csv module and its bytes."""

import csv
import io
import operator
import random

from support import KERNELS, Case

HITS = "CHR\tSNP\tP\n6\trs1\t1e-9\nX\trs2\t2e-8\nY\trs3\t0.5\n"
# Round the sizes at which a comparison changes its method, with prefixes of each other and awkward bytes.
WORDS = ["", "a", "ab", "b", "NA", "1", "1.0", "é", "zé", 'q"r', '"', "a,b", "a b", "it's", "two\nlines", "x;y"] + [
    "abcdefghijklmnopqrstuvwxyz0123456789"[:length] * times for length in (7, 8, 9, 16, 33) for times in (1, 3)
]


def quoted(text, quote='"'):
    return quote + text.replace(quote, 2 * quote) + quote


def spelled(rows, **dialect):
    lines = []
    for row in rows:
        csv.writer(line := io.StringIO(), **dialect).writerow(row)
        lines.append(line.getvalue().encode())
    return lines


def random_test(rng, field):
    """A test's spelling, and what it does to a field's bytes."""
    word, quote = rng.choice(WORDS), rng.choice("\"'")
    text, pattern = quoted(word, quote), word.encode()
    symbol, compare = rng.choice(
        [("==", operator.eq), ("!=", operator.ne), ("<", operator.lt), ("<=", operator.le)]
        + [(">", operator.gt), (">=", operator.ge)]
    )
    if word[:1].isdigit():
        return f"{field} == {text}", lambda value: value == pattern
    some = rng.sample(WORDS, rng.randint(1, 20))
    members, items = {item.encode() for item in some}, ", ".join(map(quoted, some))
    return rng.choice(
        [
            (f"{field} {symbol} {text}", lambda value: compare(value, pattern)),
            (f"{text} {symbol} {field}", lambda value: compare(pattern, value)),
            (f"'a' < {field} <= {text}", lambda value: b"a" < value <= pattern),
            (f"contains({field}, {text})", lambda value: pattern in value),
            (f"startswith({field}, {text})", lambda value: value.startswith(pattern)),
            (f"endswith({field}, {text})", lambda value: value.endswith(pattern)),
            (f"{field} in ({items})", lambda value: value in members),
            (f"{field} not in [{items},]", lambda value: value not in members),
        ]
    )


class SameAsPython(Case):
    def test_random_tests_on_tables_in_each_dialect(self):
        rng = random.Random(1)
        dialects = [
            {"lineterminator": "\n"},
            {"lineterminator": "\r\n", "delimiter": ";"},
            {"lineterminator": "\n", "delimiter": "\t"},
            {"lineterminator": "\n", "quoting": csv.QUOTE_ALL},
        ]
        rows = [[k, rng.choice(WORDS), rng.random(), rng.choice(WORDS)] for k in range(700)]
        for number in range(120 // len(KERNELS) if "scalar" in KERNELS else 8):
            header, *lines = spelled([["id", "name", "v", "last word"], *rows], **dialects[number % len(dialects)])
            path = self.write("table", header + b"".join(lines))
            (one, first), (two, second), (three, third) = (random_test(rng, f) for f in ["name", "$2", "`last word`"])
            predicate = f"({one}) ^ ({two}) ^ ({three} and v < 0.7)"
            kept = [
                line
                for line, (_, name, v, last) in zip(lines, rows, strict=True)
                if first(name.encode()) ^ second(name.encode()) ^ (third(last.encode()) and v < 0.7)
            ]
            for kernel in KERNELS:
                with self.subTest(predicate, kernel=kernel):
                    options = ["-j", 3, "--chunk-size", rng.randint(100, 9000)] if number % 3 else []
                    self.assertEqual(
                        self.output("-qk", kernel, *options, "-p", predicate, path), header + b"".join(kept)
                    )


class Rules(Case):
    def positions(self, predicate, table, *options):
        (found,) = {self.output("-k", k, "-p", predicate, "-e", "index", *options, stdin=table) for k in KERNELS}
        return list(map(int, found.split()))

    def test_fields_lose_their_blanks_and_quotes(self):
        self.assertEqual(self.positions('n == "a"', 'n,v\n a ,1\n"a",2\n " a" ,3\n"a"b,4\nA,5\n'), [0, 1, 2])
        self.assertEqual(self.positions('n == "a b"', 'v n\n1 "a b"\n2   a\n'), [0])
        self.assertEqual(self.positions("n == '\"a\"'", 'n,v\n"a",1\na,2\n', "--quote", ""), [0])
        self.assertEqual(self.positions('n == "it\'s"', "n,v\n'it''s',1\nit,2\n", "--quote", "'"), [0])

    def test_a_file_as_a_spreadsheet_saves_it(self):
        table = '\ufeffsep=;\r\nv;city\r\n1,5;Köln\r\n2,5;"Köln"\r\n3,5;Köln'
        self.assertEqual(self.positions('city == "Köln" and v > 2', table, "--decimal-comma"), [1, 2])

    def test_missing_values_and_numbers_are_just_text(self):
        table = "land,v\nNA,1\n,2\n1.0,3\n1,4\n-999,5\n"
        for word, position in [("NA", 0), ("", 1), ("1.0", 2), ("1", 3), ("-999", 4)]:
            self.assertEqual(self.positions(f'land == "{word}"', table, "--na", -999), [position])

    def test_a_field_of_numbers_may_be_tested_both_ways(self):
        for options in [[], ["-f", "text", "-t", "i16"]]:
            self.assertEqual(
                self.positions('zip < 5000 and startswith(zip, "0")', "zip\n01\n1\n09999\n", *options), [0]
            )

    def test_the_row_before(self):
        table = "s,v\non,1\non,2\noff,3\non,4\n"
        for chunk_size in [1, 1000]:
            for predicate, expected in {
                's == "on" and not prev(s == "on")': [0, 3],
                'prev(s) == "on"': [1, 2],
                'prev(s) != "on"': [0, 3],
                'endswith(prev(s), "")': [1, 2, 3],
            }.items():
                self.assertEqual(self.positions(predicate, table, "--chunk-size", chunk_size), expected, predicate)

    def test_with_other_options(self):
        path, test = self.write("hits.tsv", HITS), ["-p", 'CHR != "6"']
        self.assertEqual(self.output(*test, "-s", "SNP,i", "-m", 1, path), b"SNP\ti\nrs2\t1\n")
        self.assertEqual(self.output(*test, "-v", "-s", "CHR", path), b"CHR\n6\n")
        self.assertEqual(self.output(*test, "-c", "--mask", self.write("mask.txt", "1 0 1"), path), b"1\n")
        self.assertEqual(self.output(*test, "-p", "P < 1", "-e", "summary", path).split()[6:8], [b"P", b"2"])
        self.assertEqual(self.output("--names", "a,b", "-p", 'a == "k"', stdin="k,l\nm,n\n"), b"k,l\n")
        parts = [self.output(*test, "--shard", f"{part}/3", path) for part in (1, 2, 3)]
        self.assertEqual(b"".join(parts), self.output(*test, path))

    def test_blank_lines_are_refused_if_an_empty_field_would_be_kept(self):
        column = "n\na\n\nb\n"
        many = " and ".join(f'n != "{k}"' for k in range(40))
        self.refusal("-p", many, stdin=column, naming=["blank line"])
        self.assertEqual(self.output("-p", 'n == "b"', stdin=column), b"n\nb\n")
        self.assertEqual(self.positions('n == ""', column, "--na", ""), [1])


class Slips(Case):
    def test_a_word_in_a_numeric_test_shows_the_quoted_form(self):
        self.write("numbers", "6\n")
        for predicate, form in {
            "CHR == 6": 'CHR == "6"',
            "$1 not in (6, 7)": '$1 not in ("6", ...)',
            "CHR in @numbers": "CHR in text(@numbers)",
            'CHR == "X" or CHR != 06': 'CHR != "06"',
        }.items():
            self.refusal("-p", predicate, "--header", stdin=HITS, naming=[":3: 'X'", form])
        self.assertNotIn("as text", self.refusal("-p", "x == 6", stdin="1 2 k"))
        self.assertNotIn("as text", self.refusal("-p", "v == 6", stdin="v,w\n45%,1\n"))
        self.assertNotIn("as text", self.refusal("-p", "v > 15", stdin="v,w\n9,1\n#DIV/0!,1\n"))

    def test_each_has_a_caret_and_a_remedy(self):
        for before, rest, remedy in [
            ("CHR == ", '"X', "closing quote"),
            ("CHR == ", "X", "quotes of its own"),
            ("CHR in (", "X, Y)", "quotes of its own"),
            ("P < 1 and ", 'nope == "X"', "CHR, SNP, P"),
            ('CHR == "X" or ', '"Y"', 'name in ("a", "b")'),
            ("", '"P" < 0.5', "`a name`"),
            ('CHR in ("X", ', "6)", "quote every item"),
            ("CHR in (6, ", '"X")', "quote every item"),
            ('"X" ', "in CHR", "contains("),
            ("CHR ", '~ "X"', "contains("),
            ('CHR == "X" ', "& P < 1", "'and'"),
            ("contains(CHR", ")", 'contains(name, "a")'),
            ("P + 1 == ", '"a"', "a field alone"),
        ]:
            message = self.refusal("-p", before + rest, stdin=HITS, status=2, naming=[remedy])
            self.assertTrue(message.endswith(f"\n    {before}{rest}\n    {' ' * len(before)}^\n"), message)

    def test_binary_data_has_no_text(self):
        for predicate in ['x == "a"', 'contains(x, "a")', 'in ("a")']:
            self.refusal("-f", "raw", "-t", "u8", "-p", predicate, stdin=b"a", status=2, naming=["binary", "^"])
