"""The samples saved again as Windows, spreadsheets and people do. Each gives the clean file's result, or a
message that names the cause, and then the clean result once its advice is taken."""

import csv
import io

from support import ROOT, Case

READINGS = (ROOT / "data/readings.txt").read_text().split()
MEASUREMENTS = list(csv.reader(io.StringIO((ROOT / "data/measurements.csv").read_text())))


def saved(rows, **dialect):
    text = io.StringIO(newline="")
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue()


def each_cell(change):
    return [[change(cell) for cell in row] for row in MEASUREMENTS]


class Resaving:
    """What holds for both samples. Positions are compared, since kept text keeps its new spelling."""

    def assert_same(self, content, *options):
        with self.subTest(content=content[:120], options=options):
            path = self.write(self.name, content)
            for split in [(), ("-j", 2, "--chunk-size", 16)]:
                got = self.output("-p", self.predicate, "-e", "index", *options, *split, path)
                self.assertEqual([int(index) for index in got.split()], self.kept)

    def assert_explained(self, content, *naming, status=1):
        with self.subTest(content=content[:120]):
            self.refusal("-p", self.predicate, self.write(self.name, content), naming=naming, status=status)

    def test_clean(self):
        self.assertGreater(len(self.kept), 3)
        self.assert_same(self.clean)

    def test_line_ends(self):
        for end in ["\r\n", "\r", "\r\r\n"]:
            self.assert_same(self.clean.replace("\n", end))
        self.assert_same(self.clean.rstrip())

    def test_byte_order_mark(self):
        self.assert_same(self.clean.replace("\n", "\r\n").encode("utf-8-sig"))

    def test_utf_16(self):
        for encoding in ["utf-16-le", "utf-16-be"]:
            self.assert_explained(("\ufeff" + self.clean).encode(encoding), "UTF-16", "iconv")
            self.assert_explained(self.clean.encode(encoding), "\\x00")

    def test_blank_lines(self):
        self.assert_same("\n \n" + self.clean.replace("\n", "\n\n  \n", 5) + "\n\n")

    def test_comments(self):
        self.assert_same("# exported today\n" + self.clean.replace("\n", "\n# checked\n", 3))

    def test_typographic_minus(self):
        self.assert_same(self.clean.replace("-", "\u2212"))
        self.assert_explained(self.clean.replace("-", "\u2013"), "dash")


class Readings(Resaving, Case):
    name = "readings.txt"
    predicate = "> 10"
    clean = "".join(f"{reading}\n" for reading in READINGS)
    kept = [k for k, reading in enumerate(READINGS) if float(reading) > 10]

    def test_separators(self):
        for separator in [" ", ",", ", ", ";", "\t"]:
            self.assert_same(separator.join(READINGS))
            self.assert_same("".join(separator.join(READINGS[k : k + 8]) + "\n" for k in range(0, len(READINGS), 8)))
            self.assert_same(self.clean.replace("\n", separator + "\n"))

    def test_as_a_list(self):
        self.assert_same("[" + ", ".join(READINGS) + "]")
        self.assert_same("[\n  " + ",\n  ".join(READINGS) + "\n]\n")

    def test_padded_quoted_and_scientific(self):
        for style in ["{:>12.2f}  \n", '"{}"\n', "{:+.4E}\n", "{:.18e}\n"]:
            self.assert_same("".join(style.format(float(reading)) for reading in READINGS))

    def test_under_a_heading(self):
        self.assert_same("Reading\n" + self.clean)
        self.assert_same("Air temperature (°C)\n" + self.clean)
        self.assert_explained("Station 7\n" + self.clean, ":1:", "--skip-lines")
        self.assert_same("Station 7\n" + self.clean, "--skip-lines", 1)

    def test_decimal_commas(self):
        commas = self.clean.replace(".", ",")
        for content in [commas, commas.replace("\n", ";"), commas.replace("\n", " "), "Reading\n" + commas]:
            self.assert_explained(content, "--decimal-comma")
            self.assert_same(content, "--decimal-comma")


class Measurements(Resaving, Case):
    name = "measurements.csv"
    predicate = "temperature > 10 and humidity < 80"
    clean = saved(MEASUREMENTS)
    kept = [k for k, row in enumerate(MEASUREMENTS[1:]) if float(row[2] or "nan") > 10 and float(row[3]) < 80]

    def test_separators(self):
        for delimiter in ";\t":
            self.assert_same(saved(MEASUREMENTS, delimiter=delimiter))
        self.assert_same(saved(MEASUREMENTS, delimiter=" ", quoting=csv.QUOTE_ALL))
        self.assert_explained(saved(MEASUREMENTS, delimiter="|"), "--delimiter", status=2)
        self.assert_same(saved(MEASUREMENTS, delimiter="|"), "-d", "|")

    def test_blanks_that_lose_the_empty_cell(self):
        self.assert_explained(saved(MEASUREMENTS, delimiter=" "), "3 fields", "has 4")

    def test_quotes(self):
        self.assert_same(saved(MEASUREMENTS, quoting=csv.QUOTE_ALL))
        self.assert_same(saved(each_cell(lambda cell: cell.replace(", ", "\n"))))
        self.assert_explained(self.clean.replace('"', ""), ":2:", "quote")
        self.assert_explained(self.clean.replace('north"', "north", 1), ":2:", "quote")

    def test_letter_case(self):
        self.assert_same(self.clean.upper())
        self.assert_same(self.clean.title())

    def test_padded_cells(self):
        self.assert_same(saved(each_cell(lambda cell: f" {cell:<14}")))

    def test_windows_code_page(self):
        self.assert_same(self.clean.replace("meadow", "forêt").encode("cp1252"))

    def test_other_columns(self):
        self.assert_same(saved(row[::-1] for row in MEASUREMENTS))
        self.assert_same(saved([*row, "", ""] for row in MEASUREMENTS))
        self.assert_same(saved([k or "", *row] for k, row in enumerate(MEASUREMENTS)))

    def test_empty_rows_of_a_spreadsheet(self):
        self.assert_same(",,,\n" + self.clean + ",,,\n,,,\n")

    def test_titles(self):
        for title in ["Field notes\n\n", "Field notes,,,\n,,,\n", "Spring 2024\n", "Temperature and humidity\n"]:
            self.assert_same(title + self.clean)
        self.assert_explained("Year,2024\n" + self.clean, "--skip-lines", status=2)

    def test_units_under_the_header(self):
        self.assert_explained(saved([MEASUREMENTS[0], ["", "", "°C", "%"], *MEASUREMENTS[1:]]), ":2:", "°C")

    def test_words_for_the_missing_value(self):
        for word in ["NA", "n/a", "#N/A", "NULL", "NaN"]:
            self.assert_same(saved(each_cell(lambda cell, word=word: cell or word)))
        self.assert_explained(saved(each_cell(lambda cell: cell or "-")), "'-'", "--na")
        self.assert_same(saved(each_cell(lambda cell: cell or "-")), "--na", "-")

    def test_decimal_commas(self):
        rows = each_cell(lambda cell: cell.replace(".", ","))
        for delimiter in ";\t,":
            self.assert_explained(saved(rows, delimiter=delimiter), ":2:", "--decimal-comma")
        self.assert_same(saved(rows, delimiter=";"), "--decimal-comma")
        self.assert_same(saved(rows), "--decimal-comma", "-d", ",")
        self.assert_explained(self.clean.replace(".", ","), ":2:", "5 fields")
