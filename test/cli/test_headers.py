"""Which lines of a text are its rows."""

import csv
import io
import random

from support import KERNELS, STRIDE, Case

CELLS = ["ash", "b", "x", "i", "true", "False", "1", "2.5", "-3", "2019", "2020", "NA", "", "1st", "#f", '"q"']


class HeaderCase(Case):
    def rows(self, text, *options):
        (found,) = {self.output("-c", *options, *way, stdin=text) for way in [[], ["-k", "scalar", "--chunk-size", 1]]}
        return int(found)

    def stops(self, text, *options, naming, status=1):
        for kernel in KERNELS:
            for size in [1, 1000]:
                self.refusal(*options, "-k", kernel, "--chunk-size", size, stdin=text, naming=naming, status=status)


def tests_of(column):
    """Each keeps every row."""
    return [["-p", f'contains({column}, "")'], ["-p", f"{column} > 0 or true"], ["-s", column]]


class Invariant(HeaderCase):
    def counts(self, text, ways):
        runs = (self.launch("-c", *way, stdin=text) for way in ways)
        return {int(run.stdout) for run in runs if run.returncode == 0}

    def test_no_choice_of_columns_changes_the_rows(self):
        rng, read = random.Random(1), 0
        for _ in range(150 // STRIDE):
            width, separator = rng.randint(1, 3), rng.choice(",;\t ")
            kinds = [rng.sample(CELLS, 2) for _ in range(width)]
            lines = [rng.choices(CELLS, k=width)] + [[rng.choice(kind) for kind in kinds] for _ in range(3)]
            text = "".join(separator.join(line) + "\n" for line in lines)
            ways = [way for k in range(width) for way in tests_of(f"${k + 1}")] + [["--rows", "-p", "1 > 0"]]
            counts = self.counts(text, ways)
            self.assertLessEqual(len(counts), 1, text)
            read += len(counts)
        self.assertGreater(read, 60 // STRIDE)

    def test_no_choice_of_names_changes_the_rows(self):
        rng, read = random.Random(2), 0
        for _ in range(80 // STRIDE):
            names, separator = ["id", "kind", "mass"][: rng.randint(2, 3)], rng.choice(",;\t")
            titles = rng.choice([[], ["Mass by kind"], ["Mass" + separator], ["kind"], ["# id", "Survey of 2024"]])
            rows = [separator.join(rng.choices([*CELLS[:-2], "KIND", "note"], k=len(names))) for _ in range(3)]
            text = "\n".join([*titles, separator.join(names), *rows]) + "\n"
            counts = self.counts(text, [way for name in [*names, "note"] for way in tests_of(name)])
            self.assertLessEqual(counts, {3}, text)
            read += len(counts)
        self.assertGreater(read, 60 // STRIDE)

    def test_clean_tables_need_no_option(self):
        rng = random.Random(3)
        columns = {
            "name": lambda: rng.choice(["ash", "New York", "a, b", 'say "hi"', "é"]),
            "day": lambda: f"2024-0{rng.randint(1, 9)}-10",
            "ok": lambda: rng.choice(["TRUE", "FALSE"]),
            "note": lambda: rng.choice(["", "late", "NA"]),
            "size": lambda: rng.choice([1.5, -2, 2020]),
        }
        for _ in range(60 // STRIDE):
            names = [*rng.sample(list(columns), rng.randint(1, 4)), "v"]
            rows = [[*(columns[name]() for name in names[:-1]), rng.choice(["NA", 7])] for _ in range(4)] + [
                [*(columns[name]() for name in names[:-1]), 1]
            ]
            if rng.random() < 0.3:
                names, rows = ["", *names], [[k, *row] for k, row in enumerate(rows)]
            quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_NONNUMERIC])
            csv.writer(text := io.StringIO(), delimiter=rng.choice(",;\t"), quoting=quoting).writerows([names, *rows])
            for way in [*tests_of("v"), *tests_of(f"${len(names)}")]:
                self.assertEqual(self.output("-c", *way, stdin=text.getvalue()), b"5\n", (text.getvalue(), way))


class FirstLine(HeaderCase):
    def test_numbers_beside_a_word_above_a_number(self):
        for text in ["name,10\n1,20\n", "name,2019,2020\nA,5,3\n"]:
            for way in [*tests_of("$1"), *tests_of("$2")]:
                self.stops(text, *way, naming=[":1:", "--header or --no-header"])
            self.assertEqual(self.rows(text, "-s", "name"), 1)
            self.assertEqual(self.rows(text, "-s", "$2", "--header"), 1)
            self.assertEqual(self.rows(text, "-s", "$2", "--no-header"), 2)
        self.assertEqual(self.rows("x,10\n1,20\n", "-p", "x > 0"), 1)
        self.assertEqual(self.rows("ash,10\nelm,20\n", "-s", "$1"), 2)

    def test_gaps_are_no_evidence(self):
        self.assertEqual(self.rows("name,v\na,NA\nb,\nc,3\n", "-s", "$1"), 3)
        self.assertEqual(self.rows("v\nNA\nNA\n", "-p", "isnan($1)"), 2)
        self.assertEqual(self.rows("a,NA\nb,NA\nc,3\n", "-s", "$1"), 3)
        self.assertEqual(self.rows("a,\nb,\nc,3\n", "-s", "$1"), 3)

    def test_nothing_but_text(self):
        self.stops("name,w\na,k\n", "-s", "$1", naming=["--header or --no-header"])
        self.assertEqual(self.rows("name,w\na,k\n", "-p", "i >= 0"), 1)
        self.assertEqual(self.rows("2024-01-01\n2024-01-02\n", "-p", '$1 > "2023"'), 2)

    def test_true_and_false(self):
        self.assertEqual(self.rows("passed,late\nTrue,FALSE\nfalse,false\nTRUE,true\n", "-p", "passed and not late"), 1)
        self.assertEqual(self.rows("True,1\nFalse,2\n", "-p", "$1 == true or $2 == 2"), 2)
        self.assertEqual(self.rows("true,pred\n1,0.5\n", "-s", "$2"), 1)
        self.assertEqual(self.output(stdin="[True, False, TRUE]"), b"True\nTRUE\n")
        self.assertEqual(
            self.output("-f", "text", "-t", "u8", "--to", "raw", "-p", "true", stdin="true false"), b"\1\0"
        )

    def test_a_row_is_not_taken_for_the_header(self):
        for text in ["gene,kind\nA,x\nTYPE,z\nB,y\n", "gene\tkind\nTYPE\t\n"]:
            self.stops(text, "-s", "type", status=2, naming=["'type'", "gene, kind", "--skip-lines"])

    def test_one_name_means_one_column(self):
        self.assertEqual(self.rows("city\nSan Jose\nNew York\nParis, TX\n", "-p", 'city == "New York"'), 1)
        self.assertEqual(self.rows("Oslo\nNew York\n", "--names", "city", "-p", 'city == "New York"'), 1)
        self.assertEqual(self.rows("v\n\t1\n 2 \n", "-p", "v > 0"), 2)

    def test_semicolons_and_commas(self):
        self.stops("5,1;2\n6,3;-4\n", "-s", "$2", naming=[":1:", "--delimiter"])
        self.assertEqual(self.rows("5,1;2\n6,3;-4\n", "-p", "$2 > 0", "--decimal-comma"), 1)
        self.assertEqual(self.rows("n;height, m\n1;2\n", "-p", "$2 == 2"), 1)
        self.assertEqual(self.rows("a;b,n\nc;d,2\n", "-p", "n == 2"), 1)

    def test_a_count_above_the_rows(self):
        text = "3\n1.5 2.5\n2.5 3.5\n3.5 1.5\n"
        self.stops(text, "-p", "$1 > 2", naming=[":2:", "--skip-lines", "--no-header"])
        self.assertEqual(self.rows(text, "-p", "$1 > 2", "--skip-lines", 1), 2)
        self.assertEqual(self.rows(text, "-p", "$1 > 2", "--no-header"), 3)
        self.assertEqual(self.rows(text, "-p", "> 2"), 5)


class LaterLines(HeaderCase):
    def test_words_that_look_like_comments(self):
        for text, line in [("tag\nplain\n#fun\n", 3), ("tag\n#fun\n", 2), ("tag n\nplain 1\n#fun 2\n", 3)]:
            self.stops(text, "-s", "tag", naming=[f":{line}:", "--comment"])
            self.assertEqual(self.rows(text, "-s", "tag", "--comment", ""), line - 1)
        self.stops("#fun\nplain\n", "-s", "$1", "--no-header", naming=[":1:", "--comment"])
        self.assertEqual(self.rows("tag\nplain\n# fun\n", "-s", "tag"), 1)
        self.assertEqual(self.rows("v\n1\n#paused\n2\n", "-s", "v"), 2)
        self.assertEqual(self.rows("#chrom\tstart\nchr1\t5\n", "-s", "$2"), 1)

    def test_nothing_but_comments(self):
        text = "#ff0000,5\n#00ff00,6\n"
        self.stops(text, "-s", "$2", naming=["--comment"])
        self.assertEqual(self.rows(text, "-s", "$2", "--comment", ""), 2)
        self.assertEqual(self.rows("#chrom\tstart\n", "-s", "$2"), 0)

    def test_blank_lines_in_one_column(self):
        text = "v\r\n1\r\n\r\n# note\r\n3\r\n5\r\n"
        for options in [["-p", "isnan(v)"], ["-p", "v > 4", "-e", "index"], ["-p", "v > 4", "-v"]]:
            self.stops(text, *options, naming=[":5:", "--na ''"])
        self.assertEqual(self.launch("-p", "v != 0", stdin=text).stdout, b"v\r\n1\r\n")
        self.assertEqual(self.rows(text, "-p", "isnan(v)", "--na", ""), 1)
        self.assertEqual(self.rows(text, "-p", "v > 4"), 1)
        self.assertEqual(self.rows("v\n1\n\n\n", "-p", "v != 0"), 1)

    def test_a_header_that_comes_again(self):
        for header, again in [("a,b\n", "a,b\r\n"), ("\ufeffspecies,mass\n", "\ufeffspecies,mass\n")]:
            for way in tests_of("$2"):
                self.stops(header + "k,1\n" + again + "l,2\n", *way, naming=[":3:", "repeats the header"])
        self.assertEqual(self.rows("species,m\nspecies,mass\n", "-s", "m"), 1)
        self.assertEqual(self.rows("a\nb\na\n", "-s", "a"), 2)

    def test_a_quote_after_a_backslash(self):
        for pad in range(50, 66):
            for field in ['"a \\"b\\" c"', '"a\\"b']:
                self.stops(f"n,note,w\n1,k,1\n{'1' * pad},{field},2\n", "-s", "n", naming=[":3:", "backslash"])
        self.assertEqual(self.rows('path,n,end\n"C:\\data\\",1,"\\"\n"a\\""b",2,c\n', "-s", "n"), 2)
