"""Text in and out: flat arrays, tables, dialects, conversion, and the guards on the guessed format."""

import bz2
import csv
import io
import random
import struct

from support import KERNELS, Case

# Chunks of one byte put a boundary everywhere.
SPLITS = [("-j", 1), ("-j", 1, "--chunk-size", 1), ("-j", 3, "--chunk-size", 7)]


def lines(*items):
    return "".join(f"{item}\n" for item in items)


class TextCase(Case):
    def gives(self, text, predicate, expected, *options):
        """Checks a pipe in one chunk on the plain path, and a file in the smallest chunks on the quick one."""
        with self.subTest(text=text[:200], predicate=predicate, options=options):
            self.assertEqual(self.output("-p", predicate, "-k", "scalar", *options, stdin=text).decode(), expected)
            path = self.write("input", text)
            self.assertEqual(self.output("-p", predicate, "--chunk-size", 1, *options, path).decode(), expected)

    def stops(self, text, predicate, naming, *options, status=1):
        with self.subTest(text=text[:200], predicate=predicate, options=options):
            self.refusal("-p", predicate, *options, stdin=text, naming=naming, status=status)


class FlatArrays(TextCase):
    def test_separators(self):
        for text in ["1 -2   3\n", "1, -2,3,\n", "1;-2;\n3", "1\t-2\r\n3\r\n", "1\r-2\r3\r"]:
            self.gives(text, ">0", lines(1, 3))
        self.gives("1|-2|3\n", ">0", lines(1, 3), "-d", "|")
        self.gives("1 -2\t\t3", ">0", lines(1, 3), "-d", " ")

    def test_brackets_are_blanks(self):
        self.gives("[[1 2]\n [3 4]]\n", "!=2", lines(1, 3, 4))
        self.gives("[[1, 2],\n [3, 4]]", "!=2", lines(1, 3, 4))

    def test_indented_json_has_no_phantom_elements(self):
        self.gives("[\n  [\n    1,\n    2\n  ],\n  [],\n  [\n    3\n  ]\n]\n", "!=2", lines(1, 3))

    def test_mark_blank_lines_and_comments_are_passed_over(self):
        self.gives('\ufeff# 5" a,b\n\n1\n \t\n  # 7\n#NVIDIA\n#DONE! at last\n2', ">0", lines(0, 1), "-e", "index")

    def test_no_numbers_is_an_empty_array(self):
        for text in ["", "\n\n", "# nothing", "[]\n", "\ufeff"]:
            self.gives(text, ">0", lines(0), "-c")

    def test_spellings_have_their_value_and_come_out_unchanged(self):
        values = {"-1": -1, "+2.": 2, ".5": 0.5, "1e-9": 1e-9, "2.5D+02": 250, "007": 7, "0x1F": 31, "1.50": 1.5}
        values |= {"-0.0": -0.0, "INF": 1e999, "-Infinity": -1e999, "1e999": 1e999, "1e-999": 0, "5e-324": 5e-324}
        text = lines(*values)
        self.gives(text, "not isnan", text)
        self.assertEqual(self.output("-p", "true", "--to", "raw", stdin=text), struct.pack("<14d", *values.values()))

    def test_missing_values_are_nan(self):
        words = ["NA", "n/a", "#N/A", "NULL", "none", "NaN"]
        self.gives(";".join(["1", "", *words, "2"]), "isnan", lines("nan", *words))
        self.gives("#N/A\n1\n", "isnan", lines(0), "-e", "index")
        self.gives("1 ? -999.0 -99", "isnan", lines("?", "-999.0"), "--na", "?", "--na", "-999")

    def test_a_missing_integer_leaves_its_neighbours_alone(self):
        self.gives(lines(2**64 - 2, 2**64 - 1), "isnan", lines(2**64 - 1), "--na", 2**64 - 1)

    def test_large_integers_compare_exactly(self):
        text = lines(2**53, 2**53 + 1, 2**64 - 1, -(2**63))
        self.gives(text, f"== {2**53 + 1}", lines(2**53 + 1))
        self.gives(text, f"> {2**64 - 2} or < {1 - 2**63}", lines(2**64 - 1, -(2**63)))
        self.stops(text, "x + 1 > 0", [":2:", "--from text --type"])
        self.gives(lines(2**53, 2**53 + 1), "x & 1", lines(2**53 + 1), "-f", "text", "-t", "i64")

    def test_numbers_are_read_as_the_type(self):
        self.gives("0.1 0.100000001 0.11", "== 0.1", lines("0.1", "0.100000001"), "-f", "text", "-t", "f32")
        self.gives("255 2.0e1 3", ">3", lines(255, "2.0e1"), "-f", "text", "-t", "u8")
        for token, kind in [("256", "u8"), ("-1", "u32"), ("1.5", "i32"), ("NA", "i64"), ("1e39", "f32")]:
            self.stops(lines(1, token), ">0", [":2:", f"'{token}'", kind], "-f", "text", "-t", kind)

    def test_a_bad_token_is_named_with_its_line(self):
        for token in ["1.2.3", "1e", "--1", "5%", "$5", "1_000", "2024-01-02", "0x", "-", "(1)", "yes"]:
            self.stops(lines(1, token, 2), ">0", [":2:", f"'{token}' is not a number"])

    def test_spreadsheet_errors_are_not_comments(self):
        for token in ["#DIV/0!", "#value!", "#NAME?", "#SPILL!", "#FIELD!", "#WERT!", "#NV", "#N/D"]:
            self.stops(lines(1, token, 2), ">0", [":2:", token])
            self.gives(lines(1, token, 2), "isnan", lines(token), "--na", token)

    def test_characters_that_are_hard_to_see_are_pointed_out(self):
        for token in ["\u20131.5", "1.5\u00a0", "\ufeff1"]:
            self.stops(lines(1, token), ">0", [":2:", "outside ASCII"])

    def test_decimal_commas(self):
        self.gives("0,5 12,5\n1,5e1", ">2", lines("12,5", "1,5e1"), "--decimal-comma")
        self.gives("0,5;12,5\n", ">2", lines("12,5"), "--decimal-comma")
        self.stops("1\n12,5\n", ">0", [":2:", "--decimal-comma"])
        self.stops("0,5 12,5\n1,5 2,5\n", ">0", [":1:", "--decimal-comma"])
        self.stops("1,5\n1.234,5\n", ">0", [":2:", "thousands"], "--decimal-comma")

    def test_a_comma_that_could_be_either_stops(self):
        for first in ["1,5", "-0,25", "1,234.5", "1.234,5", "1,234,567", "1,5e3"]:
            self.stops(lines(first, "2,5"), ">0", [":1:", "--delimiter ,", "--decimal-comma"])
        self.gives("1,5\n2,5\n", ">1", lines(5, 2, 5), "-d", ",")
        self.gives("1,5\n2,6\n", "$2 > 5", lines("2,6"))
        self.gives("1,5\n", ">1", lines(5))
        self.gives("1.5,2.5\n2,5\n", ">2", lines(2.5, 5))

    def test_what_follows_a_limit_is_not_judged(self):
        self.gives("1 2 oops", ">0", lines(1, 2), "--limit", 2)
        self.gives("1 -2 3 oops", ">0", lines(1, 3), "-m", 2)


class Tables(TextCase):
    def test_rows_are_copied_whole_with_their_own_line_ends(self):
        self.gives("a,b\r\n1, 2.50 \r\n3,0\n4,5\r6,7", "b > 1", "a,b\r\n1, 2.50 \r\n4,5\r6,7\n")

    def test_the_header_fixes_the_separator(self):
        self.gives("a;b,c\tv\n1;2,3\t4\n", "v == 4", lines(1), "-c")
        self.gives("a,b;v\n1,2;4\n", "v == 4", lines(1), "-c")
        self.gives('"a;\tb",v\n1,4\n', "v == 4", lines(1), "-c")
        self.gives("  a   v\n1\t4\n", "v == 4", lines(1), "-c")

    def test_names_match_exactly_and_else_in_any_case(self):
        self.gives("t,T\n1,0\n0,1\n", "T > 0", "t,T\n0,1\n")
        self.gives("Id,MASS\n1,0\n2,1\n", "mass > 0", "Id,MASS\n2,1\n")
        self.gives('id,"Mass (g), ""wet"""\n1,0\n2,1\n', '`Mass (g), "wet"` > 0', lines(1), "-e", "index")
        self.gives("Body Mass\n1\n2\n", "`Body Mass` > 1", "Body Mass\n2\n")
        self.stops("v,v\n1,2\n", "v > 0", ["several"], status=2)

    def test_a_column_wins_over_x_and_i(self):
        self.gives("i,x\n5,1\n0,2\n", "i == 0 and x == 2", "i,x\n0,2\n")

    def test_titles_are_passed_over(self):
        titles = ["Field notes\n\n", "Notes,,\n,,\n", "sep=,\n", "Survey of 2024\n", "Mass by site\n", "Mass\n\n"]
        for title in [*titles, "t\n" * 100]:
            self.gives(title + "site,mass,n\na,1,1\nb,2,1\n", "mass > 1", "site,mass,n\nb,2,1\n")
        self.gives("Field notes\nsite mass\na 1\nb 2\n", "mass > 1", "site mass\nb 2\n")

    def test_a_header_is_not_sought_below_data(self):
        for above in ["1,2\n", "run,7\n", "t\n" * 101]:
            self.stops(above + "site,mass\na,2\n", "mass > 1", ["--skip-lines"], status=2)
        self.stops("run 7\nsite mass\na 2\n", "mass > 1", ["--skip-lines"], status=2)
        self.gives("run,7\nsite,mass\na,2\n", "mass > 1", "site,mass\na,2\n", "--skip-lines", 1)

    def test_a_name_that_is_not_there_lists_those_that_are(self):
        self.stops("Notes from the field\nsite,mass\na,2\n", "weight > 1", ["weight", "site, mass"], status=2)
        self.stops("# site mass\n1 2\n", "weight > 1", ["site, mass"], status=2)
        self.stops("site|mass\n1|2\n", "mass > 1", ["site|mass", "--delimiter"], status=2)
        self.stops("", "mass > 1", ["no lines"], status=2)

    def test_the_comment_above_the_first_row_can_be_the_header(self):
        self.gives("# made today\n# x y z\n1 2 3\n4 5 6\n", "y > 2", "# x y z\n4 5 6\n")
        self.gives("# x y\n1,2\n4,5\n", "y > 2", "# x y\n4,5\n")
        self.stops("# y is second\n1 2\n", "y > 0", ["no header"], status=2)

    def test_a_first_line_of_words_is_a_header(self):
        self.gives("value\n1\n-1\n", ">0", "value\n1\n")
        self.gives("name,größe\nb,1\n", "$2 > 0", "name,größe\nb,1\n")
        self.gives("ann,1\nbob,0\n", "$2 > 0", "ann,1\n")
        self.gives("ann,NA\nbob,1\n", "isnan($2)", "ann,NA\n")
        self.stops("ann,1st\nbob,1\n", "$2 > 0", [":1:", "--header"])

    def test_the_guess_can_be_overruled(self):
        self.gives("country,2019\nx,1\n", "$2 < 5", "country,2019\nx,1\n", "--header")
        self.stops("value\n1\n", ">0", [":1:", "'value'"], "--no-header")
        self.stops("value\n", ">0", [":1:", "--header"])
        self.gives("value\n", ">0", "value\n", "--header")

    def test_a_wide_table_needs_a_column_named(self):
        self.stops("a,b\n1,2\n", ">0", ["a, b"], status=2)
        self.stops("Notes\n1,2\n", "$2 > 0", [":1:", "$2", "--skip-lines", "--delimiter"], status=2)

    def test_rows_without_a_named_column(self):
        self.gives("1 2\n3 4\n5 6\n", "i != 1", "1 2\n5 6\n", "--rows")
        self.gives("a,b\n1,2\n3,4\n", "true", "a,b\n3,4\n", "--mask", self.write("mask.txt", "0 1"))

    def test_only_tested_fields_are_parsed_but_in_every_row(self):
        self.gives("a,b\n1,oops\n", "a > 0", "a,b\n1,oops\n")
        self.stops("a,b\n1,oops\n", "a > 0 or b > 0", [":2:", "oops"])

    def test_a_row_must_have_the_fields_of_the_header(self):
        self.stops("a,b\n1,2\n3\n", "a > 0", [":3:", "1 field,", "has 2"])
        self.stops("a,b\n1,2,5\n", "a > 0", [":2:", "3 fields"])
        self.stops("a b\n1 2 5\n", "a > 0", [":2:", "3 fields"])
        self.gives("a,b,\n1,2\n3,4,,\n", "b > 0", lines(2), "-c")
        self.gives("1 2\n3 4 five\n", "$2 > 2", "3 4 five\n")
        self.stops("1 2\n3\n", "$2 > 2", [":2:", "$2"])

    def test_empty_fields_are_missing(self):
        self.gives('a\tb\n1\t\n\t\n2\t""\n3\t4\n', "isnan(b)", 'a\tb\n1\t\n\t\n2\t""\n')

    def test_a_comment_that_could_be_a_row_stops(self):
        text = "ink,n\nred,2\n#ff0000,7\n"
        self.stops(text, "n > 0", [":3:", "--comment"])
        self.stops("#ff0000,7\nred,2\n", "$2 > 0", [":1:", "--comment"])
        self.gives(text, "n > 0", text, "--comment", "")
        self.gives(text, "n > 0", "ink,n\nred,2\n", "--comment", "#")
        self.gives("ink,n\n# a note\nred,2\n", "n > 0", "ink,n\nred,2\n")
        self.gives("% note\nink,n\n#f00,7\n%,1\n", "n > 0", "ink,n\n#f00,7\n", "--comment", "%")

    def test_rows_that_start_like_comments_are_not_lost(self):
        self.refusal("-p", "v>0", stdin='id,note,v\n#1,"a\nb, c",5\n2,k,6\n', naming=[":2:", "--comment"])
        self.refusal("-p", "isnan($2)", stdin="#ff0000,NA\nblue,6\n", naming=[":1:", "--comment"])

    def test_decimal_commas_between_blanks_are_not_separators(self):
        table = "  1,5  2,5\n  3,5  4,5\n"
        self.refusal("-p", "$1>1.2", stdin=table, naming=["--decimal-comma"])
        self.assertEqual(self.output("-p", "$1>1.2", "-c", "--decimal-comma", stdin=table), b"2\n")
        self.assertEqual(self.output("-p", "$1>1.2", "-c", stdin="1, 5\n3, 5\n"), b"1\n")

    def test_a_told_header_that_could_be_the_comment_stops(self):
        table = "# a b\n1 2\n3 4\n"
        self.refusal("--header", "-p", "$1>0", stdin=table, naming=[":1:", "--comment"])
        self.assertEqual(self.output("--header", "--comment", "#", "-p", "$1>0", "-c", stdin=table), b"1\n")
        self.assertEqual(self.output("--header", "-p", "a>0", "-c", stdin=table), b"2\n")

    def test_names_above_a_line_of_units_do_not_flatten_the_table(self):
        table = "# run 7 of 9\n# x y\n# m m\n1 2\n-3 4\n"
        self.refusal("-p", "x>0", stdin=table, naming=[":2:", "--no-header"])
        self.assertEqual(self.output("-p", "$1>0", stdin=table), b"1 2\n")
        self.assertEqual(self.output("-p", "x>0", "--no-header", stdin=table), b"1\n2\n4\n")

    def test_quotes(self):
        text = 'a,b\n"x,""y""\r\n# z\n\n",1\n5" nail," 2 "\n"big" nail,3\n'
        self.gives(text, "b > 0", text)
        self.gives('a,b\n"1,5",2\n', "a == 1.5", lines(1), "-c", "-d", ",", "--decimal-comma")

    def test_an_unclosed_quote_swallows_no_rows(self):
        self.stops('a,b\n1,x\n2,"y\n3,z\n', "a > 0", [":3:", "quote"])
        self.stops('a,b\n1,x\n2,"y\n3,"z"\n', "a > 0", [":3:", "quote"])
        self.stops('a,"b\n1,"z"\n', "a > 0", [":1:", "quote"])

    def test_the_header_goes_with_values_only(self):
        self.gives("a,b\n1,2\n3,4\n", "a > 1", lines(0, 1), "-e", "mask")
        self.gives("a,b\n1,2\n3,4\n", "a > 1", "a,b\n3,4\n", "--rejects", "others.csv")
        self.assertEqual((self.folder / "others.csv").read_text(), "a,b\n1,2\n")


class Conversion(TextCase):
    def test_text_to_raw(self):
        self.assertEqual(self.output("--to", "raw", stdin="1 0 2.5"), struct.pack("<2d", 1, 2.5))
        self.assertEqual(self.output("--to", "raw", "-f", "text", "-t", "i16be", stdin="1 -2"), b"\0\1\xff\xfe")
        self.stops(lines(1, 2**53 + 1), ">0", [":2:", "--type"], "--to", "raw")

    def test_a_table_becomes_two_dimensional(self):
        self.output("-p", "a > 1", "-o", "out.npy", stdin="a,b\n1,x\n3,4\n5,6\n")
        written = (self.folder / "out.npy").read_bytes()
        self.assertIn(b"'shape': (2, 2", written)
        self.assertTrue(written.endswith(b"\n" + struct.pack("<4d", 3, 4, 5, 6)))
        self.stops("a,b\n1,2\n3,x\n", "a > 1", [":3:", "'x'"], "-o", "out.npy")

    def test_doubles_are_laid_out_as_python_does(self):
        rng = random.Random(1)
        values = [0.3, 1e5, 1e15, 1e16, 1e20, 1e-4, 1e-5, -0.0, float("nan"), -1e999, 5e-324]
        values += [rng.uniform(-1, 1) * 10.0 ** rng.randint(-25, 25) for _ in range(500)]
        packed = struct.pack(f"<{len(values)}d", *values)
        text = self.output("-t", "f64", "-p", "true", "--to", "text", stdin=packed)
        self.assertEqual(text.decode(), lines(*(repr(value).removesuffix(".0") for value in values)))

    def test_narrow_floats_get_their_own_shortest_digits(self):
        for kind, code in [("f32", "f"), ("f16", "e")]:
            packed = struct.pack(f"<2{code}", 0.3, -1.5)
            self.assertEqual(self.output("-f", "raw", "-t", kind, "--to", "text", stdin=packed), b"0.3\n-1.5\n")

    def test_the_output_name_chooses_the_separator(self):
        for name, expected in [("a.txt", "1\t-2\n"), ("a.tsv", "1\t-2\n"), ("a.CSV", "1,-2\n")]:
            self.output("-t", "u8,i16", "-p", "$1", "-o", name, stdin=struct.pack("<Bh", 1, -2))
            self.assertEqual((self.folder / name).read_text(), expected)


class Guards(TextCase):
    def test_binary_read_as_text(self):
        self.refusal(stdin=struct.pack("<2f", 1, 2), naming=["byte 0", "binary", "--type"])
        self.refusal("-f", "text", stdin=b"1\n2\0\n", naming=[":2:", "--type"])

    def test_text_with_a_control_byte(self):
        text = "name,n\n\x1b[1mbold,1\n"
        self.stops(text, "n > 0", ["byte 7", "\\x1b", "--from text"])
        self.gives(text, "n > 0", text, "-f", "text")

    def test_text_read_as_raw(self):
        for text in ["1 2 3 45", "mass\n12\n"]:
            self.refusal("-t", "u8", stdin=text, naming=["--from text", "--from raw"])
            self.assertEqual(self.output("-t", "u8", "-f", "raw", stdin=text).decode(), text)
            self.assertEqual(self.output("-t", "u8", "--skip-bytes", 1, stdin=text).decode(), text[1:])

    def test_a_name_can_mean_text(self):
        for name in ["a.txt", "a.CSV", "a.Tsv"]:
            self.assertEqual(self.output("-t", "u8", self.write(name, "1 0 2")), b"1\n2\n")

    def test_containers(self):
        packed = {"bzip2": bz2.compress(b"1\n")}
        magics = {"zip (or npz)": b"PK\3\4", "HDF5": b"\x89HDF\r\n\x1a\n"}
        magics |= {"Parquet": b"PAR1", "--skip-bytes": b"RIFF"}
        for remedy, content in (packed | magics).items():
            for options in [(), ("-t", "u8")]:
                self.refusal(*options, stdin=content + bytes(8), naming=[remedy])

    def test_text_options_on_binary(self):
        self.refusal("-t", "u8", "--na", "7", stdin=b"\1\7", status=2, naming=["--na", "--from text"])


class Chunks(Case):
    def test_an_error_has_one_line_number_and_follows_the_same_output(self):
        flat = "# note\r\n" + "1 2\r\n\r\n3\r4\n" * 50
        table = "Title\n\na,b\r\n" + '"x\r\n\ny",1\r\n# note\n' * 50
        for good, bad, options, line, kept in [
            (flat, "oops\n" + "5 bad\n" * 50, (), 202, 200),
            (flat, "oops\n", ("--skip-lines", 2), 202, 198),
            (table, '"\n",oops\n' + "z,bad\n" * 50, ("-p", "b"), 205, 50),
        ]:
            path = self.write("input.txt", good + bad)
            for split in SPLITS:
                for source in [path, "-"]:
                    run = self.launch(*options, *split, "-e", "index", source, stdin=good + bad)
                    self.assertEqual((run.returncode, run.stdout.decode()), (1, lines(*range(kept))))
                    self.assertIn(f":{line}: 'oops'", run.stderr.decode())

    def test_a_row_that_one_output_cannot_convert_ends_the_other(self):
        table = "a,b\n1,1\n-1,oops\n2,2\n3,bad\n"
        for emit, before in [("values", b"a,b\n1,1\n"), ("index", b"0\n"), ("mask", b"1\n")]:
            for size in [1, 9, "1M"]:
                run = self.launch("-p", "a>0", "-e", emit, "--rejects", "rest.npy", "--chunk-size", size, stdin=table)
                self.assertEqual((run.returncode, run.stdout), (1, before))
                self.assertIn(b":3:", run.stderr)

    def test_numbers_across_every_boundary(self):
        rng = random.Random(2)
        styles = ["{:.6f}", "{:.18e}", "{:g}", "{:.0f}", "{:+.40f}"]
        tokens = [rng.choice(styles).format(rng.gauss(0.37, 10.0 ** rng.randint(-17, 3))) for _ in range(400)]
        expected = lines(*(token for token in tokens if float(token) > 0.37))
        for separator in [" ", ", ", ";", "\t"]:
            text = "0" + separator + "0.0" + separator
            text += "".join(token + rng.choice([separator] * 5 + ["\n", "\r\n", "\r"]) for token in tokens)
            for kernel in KERNELS:
                size = rng.randint(1, 40)
                got = self.output("-p", ">0.37", "-k", kernel, "-j", 2, "--chunk-size", size, stdin=text)
                self.assertEqual(got.decode(), expected, (separator, kernel, size))

    def test_round_trips_with_the_csv_module(self):
        rng = random.Random(3)
        pieces = ["a", "é", " ", ",", ";", "\t", '"', "\n", "\r\n", "#", "1", "[", "\\"]

        def saved(rows, dialect):
            text = io.StringIO(newline="")
            csv.writer(text, **dialect).writerows([["id", "note", "value", "more"], *rows])
            return text.getvalue().encode()

        def note():
            return "".join(rng.choices(pieces, k=rng.randint(0, 6)))

        for _ in range(60):
            dialect = {
                "delimiter": rng.choice(",;\t"),
                "lineterminator": rng.choice(["\n", "\r\n"]),
                "quoting": rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC]),
            }
            rows = [[k, note(), rng.uniform(-1, 1), note()] for k in range(rng.randint(0, 40))]
            options = ["-k", rng.choice(KERNELS), "-j", rng.randint(1, 4), "--chunk-size", rng.randint(1, 200)]
            got = self.output("-p", "value > 0", *options, stdin=saved(rows, dialect))
            self.assertEqual(got, saved([row for row in rows if row[2] > 0], dialect), options)
