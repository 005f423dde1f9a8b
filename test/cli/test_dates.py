"""Text that is ordered as dates, and text in another encoding than the test's."""

import datetime
import operator
import random

from support import KERNELS, Case

ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


class DateCase(Case):
    def positions(self, predicate, *fields, options=()):
        table = "v,d\n" + "".join(f"1,{field}\n" for field in fields)
        (found,) = {self.output("-k", k, "-p", predicate, "-e", "index", *options, stdin=table) for k in KERNELS}
        return list(map(int, found.split()))


class Dates(DateCase):
    def test_in_the_order_of_datetime(self):
        rng, start = random.Random(1), datetime.datetime(2023, 12, 30, tzinfo=datetime.timezone.utc)
        for spelling in ["%Y-%m-%d", "%Y/%m/%d %H:%M", "%Y%m%d", "%Y-%m-%dT%H:%M:%S.%f%z", "%H:%M:%S", "%Y.%m"]:
            texts = [(start + datetime.timedelta(days=rng.uniform(0, 4))).strftime(spelling) for _ in range(200)]
            times = [datetime.datetime.strptime(text, spelling) for text in texts]
            for bound, (symbol, compare) in enumerate(ORDERS.items()):
                if spelling == "%Y.%m":
                    self.refusal("-p", f'd {symbol} "{texts[bound]}"', stdin="d\n", status=2, naming=["quotes"])
                    continue
                expected = [k for k, time in enumerate(times) if compare(time, times[bound])]
                self.assertEqual(self.positions(f'd {symbol} "{texts[bound]}"', *texts), expected, spelling)

    def test_more_or_less_detail(self):
        fields = ["2023-12-31", "2024-06-01 10:00", "2025-01-01", "2023", '"2024-03"']
        self.assertEqual(self.positions('"2024-01-01" <= d < "2025"', *fields), [1, 4])
        self.assertEqual(self.positions('d >= "2024"', "20231231", "20240101"), [1])
        self.assertEqual(self.positions('d > "10:00:00Z"', "10:00:00.5Z", "09:59Z"), [0])
        self.assertEqual(self.positions('d > "10:00:00.25"', "10:00:00.5", "10:00:00.125"), [0])

    def test_a_missing_value_fails_every_order(self):
        fields, options = ["NA", "", "null", "0000-00-00", "2024-01-01"], ["--na", "0000-00-00"]
        for symbol, expected in {"<": [], "<=": [4], ">": [], ">=": [4]}.items():
            self.assertEqual(self.positions(f'd {symbol} "2024-01-01"', *fields, options=options), expected)
        self.assertEqual(self.positions('d == "NA"', *fields), [0])
        self.assertEqual(self.positions('d < "O"', *fields[:3]), [0, 1])

    def test_a_field_that_is_spelled_otherwise(self):
        unlike = {
            "2024-03-01": ["05/01/2024", "2024/01/05", "2024-1-5", "2024-03-1", "Jan 5 2024", "45296", "soon"],
            "2024-03-01 12:00": ["2024-03-01T08:00", "2024-03-01 8:00"],
            "2024-03-01T12:00+01:00": ["2024-03-01T13:00+05:00", "2024-03-01T13:00", "2024-03-01T13:00Z"],
            "3000": ["20000", "999"],
        }
        for bound, fields in unlike.items():
            for field in fields:
                table = "d,v\n" + f"{bound},1\n" * 200 + f"{field},1\nbad,bad\n"
                for kernel in KERNELS:
                    run = self.launch("-k", kernel, "-p", f'v > 0 and d >= "{bound}"', stdin=table)
                    self.assertEqual((run.returncode, run.stdout.count(b"\n")), (1, 201))
                    self.assertIn(f":202: '{field}'", run.stderr.decode())

    def test_a_constant_that_does_not_sort(self):
        for bound in ["2024-3-1", "01/02/2024", "9:30", "2024-03-01 9:30", "1st"]:
            self.refusal("-p", f'"{bound}" < d', stdin="d\n2024\n", status=2, naming=["2024-01-31"])


class Encodings(Case):
    def test_a_field_and_a_test_that_differ(self):
        table = "city,n\nBern,1\nZürich,2\n"
        for ours, theirs in [("utf-8", "latin-1"), ("latin-1", "utf-8")]:
            self.write("list", "Zürich\n".encode(ours))
            self.assertEqual(self.output("-p", "city in @list", "-c", stdin=table.encode(ours)), b"1\n")
            self.refusal("-p", "city in @list", stdin=table.encode(theirs), naming=[":3:", "iconv"])
        for predicate in ['city == "Zürich"', 'contains(city, "ü")', 'city in ("a", "ü")', 'city < "ü"']:
            self.refusal("-p", predicate, stdin=table.encode("latin-1"), naming=[":3:", "iconv"])
        self.assertEqual(self.output("-p", 'city != "Bern"', "-c", stdin=table.encode("latin-1")), b"1\n")

    def test_a_list_in_two_encodings(self):
        self.write("list", "ü\n".encode() + "é\n".encode("latin-1"))
        self.refusal("-p", "city in @list", stdin="city\na\n", status=2, naming=["iconv"])
