"""The README, the manual and the completions keep in step with the program, and installing can be undone."""

import re
import shlex
import subprocess

from support import PROGRAM, ROOT, Case

COMPLETIONS = ROOT / "packaging/completions"


def shell(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True, cwd=ROOT)


class Packaging(Case):
    def setUp(self):
        super().setUp()
        options = re.findall(r"^  (?:(-\w), |    )(--[\w-]+)", self.output("--help=all").decode(), re.MULTILINE)
        self.longs = {long for _, long in options}
        self.shorts = {short for short, _ in options if short}
        self.assertGreater(len(self.longs), 30)

    def complete_in_bash(self, before, word):
        script = f'. {COMPLETIONS}/gcompact.bash; _gcompact gcompact "$2" "$1"; echo "${{COMPREPLY[@]}}"'
        return set(shell("bash", "-c", script, "bash", before, word).stdout.split())

    def complete_in_fish(self, before, word):
        script = f"source {COMPLETIONS}/gcompact.fish; complete -C 'gcompact {before} {word}'"
        return {line.split("\t")[0] for line in shell("fish", "--no-config", "-c", script).stdout.splitlines()}

    def test_the_manual_describes_every_option(self):
        page = (ROOT / "man/gcompact.1").read_text().replace("\\-", "-")
        tags = " ".join(re.findall(r"^\.TP\n(.*)", page, re.MULTILINE))
        self.assertEqual(set(re.findall(r"(?<= )--?[a-zA-Z][\w-]*", tags)), self.longs | self.shorts)

    def test_each_job_on_the_readmes_first_screen_keeps_something(self):
        block = re.search("```sh\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1]
        jobs = [shlex.split(line)[1:] for line in block.splitlines() if line.startswith("gcompact ")]
        self.assertGreater(len(jobs), 3)
        (self.folder / "data").symlink_to(ROOT / "data")
        for job in jobs:
            run = self.launch(*job, "--stats")
            self.assertEqual(run.returncode, 0, run.stderr)
            self.assertRegex(run.stderr.decode(), r"kept +[1-9]")

    def test_the_changelog_begins_with_this_version(self):
        newest = re.search("^## (.*)", (ROOT / "CHANGELOG.md").read_text(), re.MULTILINE)[1]
        self.assertEqual(self.output("--version").decode().splitlines()[0], f"gcompact {newest}")

    def test_help_fits_a_terminal(self):
        short, full = self.output("--help").splitlines(), self.output("--help=all").splitlines()
        self.assertEqual([line for line in short + full if len(line) > 80], [])
        self.assertLess(len(short), 24)

    def test_short_help_has_the_most_used_options_and_leads_to_the_rest(self):
        *lines, last = self.output("--help").decode().splitlines()
        self.assertLess(set(lines), set(self.output("--help=all").decode().splitlines()))
        self.assertLess({"--pred", "--type", "--output", "--together"}, set(" ".join(lines).split()))
        self.assertIn("--help=all", last)
        self.assertEqual(self.output("-hv"), self.output("--help"))
        self.refusal("--help=more", status=2, naming=["give all"])

    def test_the_manual_formats_without_a_warning(self):
        self.assertEqual(shell("groff", "-man", "-ww", "-z", "-Tutf8", *ROOT.glob("man/*")).stderr, "")

    def test_bash_and_fish_complete_options_and_their_values(self):
        for complete in [self.complete_in_bash, self.complete_in_fish]:
            self.assertEqual(complete("-v", "--"), self.longs)
            for option in ["--from", "--to", "--emit", "--backend", "--kernel"]:
                choices = self.refusal(option, "?", status=2).split("; give ")[1]
                self.assertEqual(complete(option, ""), set(re.findall(r"\w+", choices)) - {"or"})
            for name in complete("--type", ""):
                self.assertEqual(self.output("-t", name, "-p", "true", "-c"), b"0\n")

    def test_zsh_knows_every_option(self):
        script = f'_arguments() {{ print -l -- "${{@:3}}" }}; source {COMPLETIONS}/gcompact.zsh'
        specs = shell("zsh", "-f", "-c", script).stdout
        known = re.findall(r"^(?:\(.*?\))?\*?(--?[a-zA-Z][\w-]*)", specs, re.MULTILINE)
        self.assertEqual(set(known), self.longs | self.shorts)

    def test_uninstall_removes_what_install_put(self):
        stage = self.folder / "a stage"
        make = [
            "make",
            "--old-file=all",
            "--old-file=library",
            f"BUILD={PROGRAM.parent}",
            f"DESTDIR={stage}",
            "PREFIX=/opt/gc",
        ]
        shell(*make, "install")
        self.assertEqual((stage / "opt/gc/bin/gcompact").read_bytes(), PROGRAM.read_bytes())
        for section in "135":
            self.assertTrue((stage / f"opt/gc/share/man/man{section}/gcompact.{section}").is_file())
        shell(*make, "uninstall")
        self.assertEqual([path for path in stage.rglob("*") if path.is_file()], [])
