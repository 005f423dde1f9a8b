"""--info, for people and as JSON."""

import gzip
import json

import numpy as np
import safetensors.numpy
from support import Case
from test_archives import SMALL, WRITERS, entry, npy, npz, with_header


class Info(Case):
    def files(self, *arguments, **options):
        return json.loads(self.output("--info", "--json", *arguments, **options))["files"]

    def array(self, content, *arguments):
        """The only array, which is described alike from a file and from a pipe."""
        ((array,),) = (file["arrays"] for file in self.files(self.write("in", content).name, *arguments))
        ((piped,),) = (file["arrays"] for file in self.files(*arguments, stdin=content))
        self.assertEqual((piped["fields"], piped["first"]), (array["fields"], array["first"]))
        return array

    def names(self, content, *arguments):
        return [field["name"] for field in self.array(content, *arguments)["fields"]]

    def test_npy_of_each_type(self):
        types = {"?": "bool", "i1": "i8", ">u2": "u16be", "f2": "f16", ">f8": "f64be", "c8": "c64", "i8": "i64"}
        for code, name in types.items():
            array = self.array(npy(np.ones((2, 3, 4), code)))
            self.assertEqual((array["type"], array["shape"], array["elements"]), (name, [2, 3, 4], 24))
            self.assertEqual(array["first"], ["1 0" if code == "c8" else "1"] * 5)
        grid = np.asfortranarray(np.arange(6).reshape(2, 3))
        self.assertEqual(self.array(npy(grid))["first"], list("01234"))
        self.assertEqual(self.array(npy(grid), "--rows")["first"], ["0 1 2", "3 4 5"])
        self.assertEqual(self.array(npy(np.float32(2.5)))["shape"], [])

    def test_records(self):
        records = np.array([(1, [2, 3], b"ab")], [("id", "u1"), ("pos", "f4", 2), ("tag", "S2")])
        array = self.array(npy(records))
        fields = [tuple(field.values()) for field in array["fields"]]
        self.assertEqual(fields, [("id", "u8", 1), ("pos", "f32", 2), ("tag", "|S2", 1)])
        self.assertEqual(array["first"], ["1 2 3 ?"])
        self.assertIn(b"id:u8, pos:f32[2], tag:|S2\n", self.output("--info", "in"))
        raw = self.array(b"head" + np.arange(40, dtype=">i2").tobytes(), "-t", "a:i16be,b:i16be", "--skip-bytes", 4)
        self.assertEqual((raw["elements"], raw["first"][1]), (20, "2 3"))

    def test_archives(self):
        for name, write in WRITERS.items():
            size = self.write(name, write(SMALL)).stat().st_size
            (file,) = self.files(name)
            self.assertEqual((file["file"], file["format"], file["bytes"]), (name, name.split(".")[1], size))
            found = {a["member"]: (a["type"], a["shape"], list(map(float, a["first"]))) for a in file["arrays"]}
            self.assertEqual(found, {"a": ("i32", [3], [1, -2, 3]), "bb": ("f16", [2, 2], [0.5, -1, 2, 4])})
            self.assertRegex(
                self.output("--info", name, "--member", "b*"), rb"2 members\n +bb +f16 +\(2, 2\) +0.5 -1 2 4\n\Z"
            )
        (file,) = self.files(stdin=gzip.compress(safetensors.numpy.save(SMALL)))
        self.assertEqual(
            (file["file"], file["compression"], file["bytes"], len(file["arrays"])), (None, "gzip", None, 2)
        )

    def test_members_that_cannot_be_read_are_listed(self):
        self.write("m", with_header({"w": entry("F6_E2M3", [1], 0, 1)}, b"\0"))
        self.write("z", npz({"w": np.array(["text"])}))
        arrays = [file["arrays"][0] for file in self.files("m", "z")]
        self.assertEqual(
            [(a["readable"], a["type"]) for a in arrays], [(False, "F6_E2M3"), (False, "strings or objects")]
        )
        self.assertEqual(self.output("--info", "m", "z").count(b"can't be read"), 2)

    def test_the_names_shown_are_those_that_a_predicate_can_use(self):
        for top in [
            "a,b\n",
            "Mass by site\n\na,b\n",
            "# made today\n# a,b\n",
            '\ufeffsep=,\r\n"a","b"\r\n',
            "a,b\nx,\n",
        ]:
            self.assertEqual(self.names(top + "p,1\nq,2\n"), ["a", "b"], top)
            self.assertEqual(self.output("-p", "b > 1", "-c", "in"), b"1\n")
        self.assertEqual(self.array("1 2 3\n4 5 6\n")["fields"], [{"name": None, "type": None, "items": 3}])
        self.assertEqual(self.names("1 2\n3 4\n", "--names", "u,v"), ["u", "v"])

    def test_every_column_is_named(self):
        names = [f"c{k}" for k in range(20_000)]
        self.assertEqual(self.names(",".join(names) + "\n" + "1," * 19_999 + "1\n"), names)
        self.assertEqual(self.output("--info", "in").count(b" c"), len(names) + 1)

    def test_only_the_start_is_read(self):
        array = self.array("v\n" + "1\n" * 100_000 + '"unclosed')
        self.assertEqual((array["first"], array["elements"], array["note"]), (["1"] * 5, None, None))
        self.assertEqual(self.array("7 " * 100_000)["first"], ["7"] * 5)
        self.assertEqual(self.array("")["elements"], 0)

    def test_text_that_needs_an_option_gets_its_lines_and_a_note(self):
        array = self.array("1,5\n2,5\n")
        self.assertEqual((array["readable"], array["first"]), (False, ["1,5", "2,5"]))
        self.assertIn("--decimal-comma", array["note"])

    def test_an_unknown_dump_is_read_as_each_type(self):
        content = np.linspace(-3, 9, 50, dtype="<f4").tobytes()
        array = self.array(content)
        self.assertEqual((self.files("in")[0]["format"], array["first_bytes"]), ("unknown", content[:16].hex(" ")))
        self.assertIn("--type", array["note"])
        for name, code in {"u8": "u1", "i16be": ">i2", "i64": "<i8", "f32": "<f4", "f64be": ">f8"}.items():
            np.testing.assert_array_equal(
                np.array(array["readings"][name]).astype(code), np.frombuffer(content, code)[:5]
            )
        self.assertIn("h5dump", self.array(b"\x89HDF\r\n\x1a\n\0\0")["note"])

    def test_names_and_values_stay_text(self):
        odd = 'a"\\\x1b[2J\u00e9%s'
        self.write("z", npz({odd: np.zeros(1, [(odd, "u1")])}))
        self.write(odd, b"caf\xe9,v\n" + b"plain,1\n" * 3 + b'\\"\x7f\xc2\x9b,2\n')
        archive, table = self.files("z", odd, "-d", ",")
        self.assertEqual(
            [archive["arrays"][0]["member"], archive["arrays"][0]["fields"][0]["name"], table["file"]], [odd] * 3
        )
        self.assertEqual(table["arrays"][0]["fields"][0]["name"], "caf\ufffd")
        self.assertEqual(table["arrays"][0]["first"][3], '\\"\x7f\x9b,2')
        self.assertNotRegex(self.output("--info", "z", odd, "-d", ",").decode(), "[\0-\x08\x0b-\x1f\x7f-\x9f]")

    def test_bad_files_are_reported_and_the_rest_described(self):
        self.write("cut", npy(np.arange(99))[:-1])
        self.write("good", "1")
        run = self.launch("--info", "--json", "cut", "absent", "good")
        self.assertEqual((run.returncode, [file["file"] for file in json.loads(run.stdout)["files"]]), (1, ["good"]))
        self.assertRegex(run.stderr, rb"\Agcompact: cut: [^\n]*ends after 98.*\ngcompact: absent: .*\n\Z")

    def test_it_filters_nothing(self):
        for option in ["--pred=1", "--output=a", "--count", "--bench", "--limit=1"]:
            self.refusal("--info", option, status=2, naming=["--info", option.split("=")[0]])

    def test_json_and_vcf_are_named(self):
        self.assertIn(b"like JSON Lines,", self.output("--info", stdin='{"a": 1, "b": 2}\n{"a": 3, "b": 4}\n'))
        self.assertIn(b"like JSON,", self.output("--info", stdin='{\n  "a": [1, 2]\n}\n'))
        self.assertIn(b"VCF, a header", self.output("--info", stdin="##fileformat=VCFv4.2\n#CHROM\tPOS\n1\t10\n"))
        self.assertNotIn(b"JSON", self.output("--info", stdin="{a},n\n{b},1\n"))
