"""Missing values, crossed with every type, output and path through the text parser."""

import itertools

import numpy as np
from test_oracle import TYPES, Oracle

COUNT = 1500
MISSING = ["NA", "N/A", "#N/A", "null", "None", "<NA>", "nan", "-nan(ind)", "NaN(snan)", "1.#QNAN", "-1.#IND"]
NAMED = ["-999", "-999.0", "-9.99e2", "?"]
NAMING = ["--na", "-999", "--na", "?"]
# Every type holds these exactly.
PRESENT = ["0", "-0", "1.5", "-2", "96", "0.25", "-1024"]
FLOATS = [None, "f16", "bf16", "f32", "f64", "f32be"]


def column(spellings):
    """Missing values come both in runs and far apart, so that both the quick and the plain path meet them."""
    rng = np.random.default_rng(0)
    is_missing = rng.random(COUNT) < np.where(np.arange(COUNT) < COUNT // 2, 0.5, 0.02)
    is_missing[[0, -1]] = True
    cells = np.where(is_missing, rng.choice(spellings, COUNT), rng.choice(PRESENT, COUNT))
    return cells, np.where(is_missing, "nan", cells).astype("f8")


def stored(numbers, type_name):
    if type_name == "bf16":
        return (numbers.astype("<f4").view("<u4") >> 16).astype("<u2")
    return numbers.astype({None: "<f8", "f32be": ">f4"}.get(type_name) or TYPES[type_name])


def joined(lines):
    return "".join(f"{line}\n" for line in lines).encode()


def shapes():
    """A text's header, rows, tested column and values."""
    cells, numbers = column(MISSING + NAMED)
    yield [], cells, "x", numbers
    cells, numbers = column([*MISSING, *NAMED, "", " "])
    yield ["id,v,note"], np.array([f"{k},{cell},a b" for k, cell in enumerate(cells)]), "v", numbers
    yield ["id\tv\r"], np.array([f'"{k}"\t"{cell}"\r' for k, cell in enumerate(cells)]), "v", numbers


class MissingValues(Oracle):
    def each_input(self):
        """Files and pipes take turns."""
        ways = itertools.cycle([True, False, False, True, True])
        for type_name, (header, rows, name, numbers) in itertools.product(FLOATS, shapes()):
            text, by_pipe = joined([*header, *rows]), next(ways)
            arguments = ["-f", "text", *NAMING, *(["-t", type_name] if type_name else [])]
            arguments += [] if by_pipe else [self.write(next(self.names), text)]
            yield arguments, {"stdin": text * by_pipe}, header, rows, name, numbers

    def test_in_predicates_and_outputs(self):
        for arguments, stdin, header, rows, v, x in self.each_input():
            self.expect(joined([*header, *rows[x == 0]]), "-p", f"{v} == 0", *arguments, **stdin)
            self.expect(b"%d\n" % (x < -100).sum(), "-p", f"{v} < -100", "-c", *arguments, **stdin)
            self.expect(np.isnan(x), "-p", f"isnan({v})", "-e", "mask", "--to", "raw", *arguments, **stdin)
            dropped = np.frombuffer(joined([*header, *rows[x * 2 < 1]]), "u1")
            wanted = joined(np.flatnonzero(~(x * 2 < 1)))
            self.expect(wanted, "-vp", f"{v} * 2 < 1", "-e", "index", *arguments, **stdin, rejects=dropped)
        self.check()

    def test_converted_to_binary(self):
        cells, numbers = column([*(cell for cell in MISSING if cell[0] != "-"), *NAMED, ""])
        table = self.write("table.csv", joined(["v,w", *(f"{cell},{cell}" for cell in cells)]))
        flat = self.write("flat.txt", ";".join(cells) + ";7\n")
        for type_name in FLOATS:
            arguments = ["--to", "raw", *NAMING, *(["-t", type_name] if type_name else [])]
            self.expect(stored(np.repeat(numbers[numbers != 96], 2), type_name), "-p", "v != 96", *arguments, table)
            self.expect(stored(np.r_[numbers, 7], type_name), "-p", "true", *arguments, flat)
        self.check()

    def test_an_integer_type_refuses_them(self):
        integers = [name for name in TYPES if name[0] != "f"]
        for type_name, cell in zip(itertools.cycle(integers), [*MISSING, *NAMED, "", "99"], strict=False):
            for arguments in [["-p", "v > 0", "-c"], ["-p", "id > 0", "--to", "raw"]]:
                options = {"stdin": f"id,v\n1,5\n2,{cell}\n3,6\n", "naming": [":3:", type_name]}
                self.refusal("-f", "text", "-t", type_name, *NAMING, "--na", 99, *arguments, "-o", "out", **options)
