"""A pipe that pauses, at any byte of its first lines, gives what one that doesn't gives."""

import os
import shlex
import subprocess

import safetensors.numpy
from support import Case
from test_faults import FAULTY, NUMBERS, npy

# Each needs a guess about its start. The status says that the run is the kind that was meant.
INPUTS = [
    ("-p 'x > 1'", "# x y\n1 2\n3 4\n", 0),
    ("-p 'x > 1'", "# x y\n# m s\n1 2\n", 1),
    ("-p '> 1'", "1 2\t3\n4\t5\n", 1),
    ("-p '> 1'", "1,2;3\n4;5\n", 1),
    ("-p '> 1'", "1,5\n2,5\n", 1),
    ("-p '> 1'", "[1, 2,\n 3]\n", 0),
    ("-p '> 1'", "\ufeff1 22\r\n3\r4", 0),
    ("-p '> 1'", "n\n1\n2\n", 0),
    ("-p isinf", "-nan(ind) 1.#INF\n", 0),
    ("-p '< 0'", "\u22122 3\n", 0),
    ("-p '$1 > 0' -e index", ",a,b\n0,5,6\n1,1,1\n", 0),
    ("-p '$3 > 1'", '"m" "p"\n"g" 1 2\n', 0),
    ("-p 'b > 2'", 'Title\r\n\r\na,"b"\r\n"x\r\ny",3\r\n', 0),
    ("-p 'm > 5'", "sep=|\r\nid|m\r\n2|7\r\n", 0),
    ("-p 'Q > 3' --keep-preamble", "##fileformat=V\n#P\tQ\n1\t.\n2\t5\n", 0),
    ("-p 't > 9' --header-lines 2", "a,t\nm,s\n1,13\n", 0),
    ("-p 't > 9'", "a,t\nm,s\n1,13\n", 1),
    ("-p 's > 5'", 't\ts\n"a\t9\nb"\t1\n', 1),
    ("-p '$1 > 2'", "2\n1 2\n3 4\n", 1),
    ("-p '$2 > 2'", "a,2019,2020\nb,1,2\n", 1),
    ("-p 'isnan(v)'", "v\n1\n\n3\n", 1),
    ("-p '$2 > 0'", "#f0,5\n#0f,6\n", 1),
    ("-p '$2 > 0'", "a,10\n1,2\n", 1),
    ("-p '$2 > 0'", "a,b\nk,NA\nl,2\n", 0),
    ("-c", "true\nfalse\n", 0),
    ("-p '$2 > 0' --skip-lines 1", "t\r\n1,2\r\n", 0),
    ("-c", b"1 2\0\1\2", 1),
    ("-c", b"\xff\xfe1\0", 1),
    ("-t u8", b"12\n34\n", 1),
    ("-t u8", b"GGUF\3\0\0\0", 1),
    ("-t u8", b"SIMPLE  = T", 1),
    ("-t i16", b"1\0\0\x003\0", 0),
    ("-p '> 0'", npy(NUMBERS[:3]), 0),
    ("-c", safetensors.numpy.save({"w": NUMBERS[:3]}), 0),
    ("-t i64", b"\2\0\0\0\0\0\0\0{\0\0\0\0\0\0\0", 0),
    ("--info", "Title\na,b\n1,2\n", 0),
    ("four --mask -", "1 0\n0 1\n", 0),
    ("four --mask -", b"1\0\0\1", 0),
]
FIRST_BYTES = 40


class Pauses(Case):
    def outcome(self, arguments, content, **settings):
        command = [*FAULTY, *shlex.split(arguments)]
        environment = {**os.environ, "FAULT_LOG": "log", **settings}
        run = subprocess.run(command, input=content, capture_output=True, cwd=self.folder, env=environment, timeout=120)
        # An error may be found before or after the first elements have gone out, and by another check.
        return (run.returncode, run.stdout, run.stderr) if run.returncode == 0 else (run.returncode,)

    def test_at_each_byte_and_at_all_of_them(self):
        self.write("four", "5 6 7 8")
        for arguments, content, status in INPUTS:
            content = content.encode() if isinstance(content, str) else content
            with self.subTest(arguments, content=content):
                steady = self.outcome(arguments, content)
                self.assertEqual(steady[0], status)
                for place in range(min(len(content), FIRST_BYTES) + 1):
                    log = self.write("log", "")
                    paused = self.outcome(arguments, content, FAULT="pause", FAULT_AT=str(place))
                    self.assertEqual(paused, steady, place)
                    self.assertEqual(log.read_text(), "poll", f"there was no pause at {place}")
