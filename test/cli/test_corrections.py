"""Files and predicates that are easily misread: each is read right, or refused."""

import io

import numpy as np
from support import Case
from test_faults import npy


def npy_spelled(description, shape, data):
    header = f"{{'descr': '{description}', 'fortran_order': False, 'shape': {shape}}}".ljust(117) + "\n"
    return b"\x93NUMPY\1\0v\0" + header.encode() + data


class TextCase(Case):
    def gives(self, expected, text, predicate, *options):
        """From a pipe in one piece, and from a file in many."""
        for way in [[], [self.write("in", text), "-j", 2, "--chunk-size", 8]]:
            got = self.output("-p", predicate, *options, *way, stdin=text)
            self.assertEqual(got.decode(), expected, (text, predicate, way))

    def keeps(self, positions, text, predicate, *options):
        self.gives("".join(f"{k}\n" for k in positions), text, predicate, "-e", "index", *options)


class ReadRight(TextCase):
    def test_other_spellings_of_numbers_are_never_a_header(self):
        for word in ["-nan(ind)", "NaN(snan)", "1.#QNAN", "-1.#IND", "<NA>"]:
            self.keeps([0], f"{word}\n1\n", "isnan")
            self.keeps([0], f"{word},{word}\n1,2\n", "isnan($2)")
        self.keeps([0, 2], "1.#INF\n-1.#INF\n1.#INF00\n", "== inf")
        self.gives("\u22122.25\n", "\u22122.25\n4\n", "== -2.25")

    def test_the_index_column_of_pandas_and_r(self):
        for header in [",a,b", '"","a","b"', ",0,1"]:
            text = f"{header}\n0,5,6\n1,1,1\n2,7,7\n"
            self.keeps([1, 2], text, "$1 >= 1")
            self.keeps([0, 2], text, "$2 > 1")
            self.gives(f"{header}\n1,1,1\n", text, "$3 == 1")
        self.keeps([0, 1], ",0,1\n,5,6\n", "$3 > 0")

    def test_row_names_without_a_name_of_their_own(self):
        for text in ["mean\tpadj\ng1\t0.01\t0.9\ng2\t2.5\t0.001\n", '"mean" "padj"\n"1" 0.01 0.9\n"2" 2.5 0.001\n']:
            for predicate in ["padj < 0.05", "$3 < 0.05", "mean > 1"]:
                self.keeps([1], text, predicate)
        self.refusal("-p", "b > 0", stdin='a,b\n"g1",1,2\n"g2",3\n', naming=[":3:"])
        self.refusal("-p", "v > 100", stdin="name,v\nSmith,1,200\n", naming=[":2:"])
        for text in ["count\ng 1\t5\n", '"count"\n"g 1",5\n', '"count"\n"g 1" 5\n']:
            self.keeps([0], text, "count == 5")
        self.refusal("-p", "price > 0", stdin="id,price\n1,1,234.5\n", naming=[":2:"])
        self.gives("a,b\nq,4,\n", "a,b\np,2,\nq,4,\n", "b > 2")

    def test_vcf(self):
        head, rows = "##fileformat=VCFv4.2\n##note=x\n#CHROM\tPOS\tQUAL\n", "1\t10\t50\n1\t20\t.\n"
        self.keeps([1], head + rows, "isnan(QUAL)")
        self.gives(head + "1\t10\t50\n", head + rows, "$3 > 30", "--keep-preamble")
        self.refusal("-p", "QUAL > 30", "-c", stdin="CHROM\tPOS\tQUAL\n" + rows, naming=[":3:", "--na"])

    def test_a_declared_separator(self):
        for line in ["sep=|", "\ufeffSEP=|", '"sep=|"']:
            self.gives("id|m,n\r\n2|7\r\n", f"{line}\r\nid|m,n\r\n1|2\r\n2|7\r\n", "`m,n` > 5")

    def test_another_quote_or_none(self):
        self.keeps([0], "a,b\n'1,2',3\n\",0\n", "b > 0", "--quote", "'")
        self.keeps([0, 1], 'a,b\n"x,3\ny",4\n', "b > 0", "--quote", "")

    def test_a_header_of_several_lines(self):
        for second in ["UTC,degC", "2"]:
            text = f"time,temp\n{second}\n1,3.5\n2,13.5\n"
            self.refusal("-p", "temp > 10", stdin=text, naming=[":2:", "--header-lines 2"])
            self.gives(f"time,temp\n{second}\n2,13.5\n", text, "temp > 10", "--header-lines", 2)
        self.refusal("-p", "a", "--header-lines", 3, stdin="a\nm\n", naming=["2 of", "lower --header-lines"])

    def test_the_preamble(self):
        preamble = "7 rows\n# buoy 4\nSurvey\n\na,b\n# units\n"
        self.gives(preamble + "3,4\n", preamble + "1,2\n# x\n3,4\n", "b > 2", "--keep-preamble", "--skip-lines", 1)

    def test_npy_types_as_numpy_spells_them(self):
        for spelling in ["<f", "|?", "?", "d", ">h", "=i4", "float32", "uint8", "<e", "q"]:
            content = npy_spelled(spelling, (3,), np.array([1, 0, 1], spelling).tobytes())
            array = np.load(io.BytesIO(content))
            kept = np.load(io.BytesIO(self.output(stdin=content)))
            np.testing.assert_array_equal(kept, array[array != 0], strict=True)

    def test_bf16_as_jax_saves_it(self):
        content = npy(np.array([0x3F80, 0x4000, 0xC000], "<u2").view("V2"))
        self.assertEqual(self.output("-t", "bf16", "-p", "abs > 1", "--to", "text", stdin=content), b"2\n-2\n")
        self.refusal("-p", "> 1", stdin=content, status=2, naming=["--type bf16"])


class Refused(TextCase):
    def test_dates(self):
        for date in ["2024-01-01", "2024/1/31", "31-12-1999", "2024-01"]:
            self.refusal("-p", f"d >= {date}", stdin="d\n1\n", status=2, naming=["date", "quot"])
        for arithmetic in ["2024 - 01 - 01", "2048/2/2", "2024-13-1"]:
            self.keeps([1], "d\n1\n3000\n", f"d >= {arithmetic}")

    def test_a_stray_quote_that_swallows_rows(self):
        text = 'id\ttitle\tscore\n1\t"Open\t9\n2\tplain\t8\n3\t12"\t1\n'
        self.refusal("-p", "score > 5", stdin=text, naming=[":2:", "--quote"])
        self.keeps([0, 1], text, "score > 5", "--quote", "")
        self.keeps([0], text, "score == 1", "--quote", '"')
        self.keeps([0], 'id\ttitle\tscore\n1\t"two\nlines"\t9\n', "score > 5")

    def test_arithmetic_on_an_integer_beyond_64_bits(self):
        text = "70000000000000000000001\n"
        self.refusal("-p", "x % 2 == 1", stdin=text, naming=[":1:", "--type f64"])
        self.gives(text, text, "> 1e22")

    def test_a_mask_of_another_shape(self):
        self.write("a", npy(np.arange(6).reshape(2, 3)))
        self.refusal("a", "--mask", "-", stdin=npy(np.ones((3, 2), bool)), naming=["(2, 3)", "(3, 2)"])
        for shape in [(2, 3), (6,), (6, 1), (1, 2, 3)]:
            self.assertEqual(self.output("a", "--mask", "-", "-c", stdin=npy(np.ones(shape, bool))), b"6\n")

    def test_formats_that_are_not_read(self):
        magics = {"FITS": b"SIMPLE  =", "GGUF": b"GGUF", "Arrow": b"ARROW1", "netCDF": b"CDF\2"}
        for name, magic in {**magics, "MATLAB": b"MATLAB 5.0 MAT-file"}.items():
            content = magic.ljust(32, b"\0")
            for arguments in [["-t", "u8"], []]:
                self.refusal(*arguments, "-c", stdin=content, naming=[f"the {name} format; "])
            self.assertEqual(self.output("-f", "raw", "-t", "u8", stdin=content), magic)

    def test_a_long_option_with_one_dash(self):
        for option in ["header", "pred", "count", "no-header"]:
            self.refusal(f"-{option}", stdin="1", status=2, naming=[f"--{option}"])

    def test_messages_name_only_what_applies(self):
        self.assertNotIn("--na", self.refusal("-p", "r > 1", stdin="n,r\na,45%\n", naming=["percent"]))
        self.assertNotIn("'a'", self.refusal("-p", "a > c", stdin="a,b\n1,2\n", status=2, naming=["'c'"]))
        self.assertNotIn("\\x", self.refusal("-f", "text", "-p", "a", stdin=b"\x80\x81,\xfe\1\n", status=2))
        self.assertNotIn("^", self.refusal(stdin="a,b\n1,2\n", status=2, naming=["--pred"]))


class Slips(TextCase):
    """Predicates that would run, but not as they were meant."""

    def refuses(self, text, predicate, *options, naming):
        self.refusal("-q", "-p", predicate, *options, stdin=text, status=2, naming=[naming, "^"])

    def test_a_name_that_reads_as_arithmetic(self):
        text = "S,N,S/N\n8,2,0\n1,1,9\n"
        self.refuses(text, "N > 0 and S/N > 3", naming="`S/N`")
        self.keeps([0], text, "S / N > 3")
        self.keeps([1], text, "`S/N` > 3")

    def test_a_bare_number_beside_or(self):
        for predicate in ["x == 1 or 2", "-1 or x == 1", "x > 0 and 2"]:
            self.refuses("1 3", predicate, naming=" in ")
        self.keeps([0], "1 3", "x == 1 or false")

    def test_exclusive_or_that_looks_like_a_power(self):
        self.refuses("3 20 500", "x > 10^5", naming="**")
        self.refuses("\3\4", "x^2 > 5", "-t", "u8", naming="**")
        self.gives("4\n", "\3\4", "x^0x2 > 5", "-t", "u8", "--to", "text")

    def test_a_comparison_with_nan(self):
        for predicate in ["x == nan", "!= NaN", "nan == x", "not in (0, nan)"]:
            self.refuses("1 nan", predicate, naming="isnan(x)")
        self.keeps([0], "a,nan\n1,1\n1,2\n", "a == nan")

    def test_a_check_for_nan_that_sees_only_the_field_x(self):
        text = "x,y\n1,nan\n0,3\n"
        self.refuses(text, "not isfinite", naming="isfinite(x)")
        self.refuses("\0" * 8, "isnan", "-t", "x:f32,y:f32", naming="isnan(x)")
        self.keeps([0], text, "isnan(x) or isnan(y)")
        self.keeps([1], "x\n1\nnan\n", "isnan")

    def test_no_test_at_all_where_x_is_one_field_among_others(self):
        text = b"x,y\n0,1\n2,3\n"
        self.refusal(stdin=text, status=2, naming=["-p true"])
        self.refusal("-t", "x:f32,y:f32", stdin=bytes(8), status=2, naming=["-p true"])
        self.assertEqual(self.output("-p", "true", stdin=text), text)
        self.assertEqual(self.output(stdin=b"x\n0\n2\n"), b"x\n2\n")

    def test_an_order_against_a_quoted_number(self):
        text = "P\n0.5\n9e-9\n"
        for predicate in ['P < "5e-8"', '"5e-8" >= P', 'P > "9"', 'P > "-1"', 'P > "1000.5"']:
            self.refuses(text, predicate, naming="quotes")
        self.keeps([0], text, 'P == "0.5"')

    def test_a_list_whose_every_line_holds_several_values(self):
        text = "SNP,P\nrs1,1\nrs2 1,2\n"
        for lines in ["rs1,rs2\n", "rs1;rs2", "rs1\ta\nrs2\tb\n"]:
            self.write("ids", lines)
            self.refuses(text, "SNP in @ids", naming="text(@ids)")
            self.keeps([], text, "SNP in text(@ids)")
        self.write("ids", "rs2 1\n")
        self.keeps([1], text, "SNP in @ids")

    def test_ids_that_are_not_their_numbers(self):
        for wanted, neighbour in [("0117", "117"), ("89490200001234567890", "89490200001234567891")]:
            text = f"id,n\n{neighbour},1\n{wanted},2\n"
            self.write("ids", f"5\n{wanted}\n")
            self.refuses(text, "id in @ids", naming="text(@ids)")
            self.keeps([1], text, "id in text(@ids)")
        for predicate in [f"id == {wanted}", f"-{wanted} != id", f"id not in (1, {wanted})"]:
            self.refuses(text, predicate, naming="quotes")
        self.keeps([1], text, f'id == "{wanted}"')
        self.write("ids", "007\n")
        self.keeps([1], "\6\7", "in @ids", "-t", "u8", "--to", "text")

    def test_a_field_found_by_ignoring_case(self):
        self.refuses("\5\0\0\0\6\0\0\0", "i > 0", "-t", "I:i16,Q:i16", naming="index()")
        self.refusal("-s", "i", stdin="I,Q\n5,0\n", status=2, naming=["index()"])
        self.keeps([1], "I,Q\n5,0\n6,0\n", "index() > 0 and I > 0")
        self.keeps([0], "X,Y\n5,0\n0,6\n", "x > 0")
