"""No test here depends on a clock: times are made up, or only counted."""

import contextlib
import io
import json
import random
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

from bench.compare import timings
from bench.compare.chart import FASTER, NOT_SIGNIFICANT, SLOWER, chart
from bench.compare.speedup import Speedup, critical_t, speedups
from bench.compare.table import table

TIMES = {
    "old": {
        "same": [1.0, 1.1, 0.9],
        "worse": [0.1, 0.1, 0.1],
        "better": [4.0, 4.4, 3.6],
    },
    "new": {
        "same": [1.1, 0.9, 1.0],
        "worse": [0.2, 0.201, 0.199],
        "better": [1.0, 1.1, 0.9],
    },
}


class NoisyMachine:
    """Its speed wanders, some runs are interrupted, and a program's second run is cached."""

    def __init__(self):
        self.random, self.slowness, self.last = random.Random(1), 1.0, None

    def run(self, workload, cost):
        self.slowness = self.slowness**0.99 * self.random.lognormvariate(0, 0.01)
        interruption = 1.3 if self.random.random() < 0.02 else 1
        caching, self.last = 0.99 if workload == self.last else 1, workload
        return (
            cost
            * self.slowness
            * interruption
            * caching
            * self.random.lognormvariate(0, 0.02)
        )


class SimulatedWorkload:
    def __init__(self, name, machine):
        self.name, self.time = name, lambda cost: machine.run(name, cost)


def simulate(cost, count, machine):
    workloads = [SimulatedWorkload(str(index), machine) for index in range(count)]
    with contextlib.redirect_stderr(io.StringIO()):
        times = timings.measure(
            {"old": 1.0, "new": cost}, workloads, rounds=10, warmups=1
        )
    return speedups(times["old"], times["new"]).values()


class Statistics(unittest.TestCase):
    def test_critical_values_are_those_of_the_printed_tables(self):
        for freedom, expected in {
            1: 12.706,
            2: 4.303,
            5: 2.571,
            9: 2.262,
            30: 2.042,
            1000: 1.962,
        }.items():
            self.assertAlmostEqual(critical_t(freedom), expected, places=3)

    def test_a_command_differs_from_itself_only_by_chance(self):
        machine = NoisyMachine()
        sessions = [simulate(1.0, 10, machine) for _ in range(200)]
        self.assertLessEqual(
            sum(row.is_significant for rows in sessions for row in rows), 2000 * 0.05
        )
        self.assertLessEqual(
            sum(Speedup.geometric_mean(rows).is_significant for rows in sessions),
            200 * 0.05,
        )

    def test_a_real_difference_is_found(self):
        rows = simulate(1 / 1.1, 200, NoisyMachine())
        self.assertGreater(sum(row.is_significant for row in rows), 150)
        low, high = Speedup.geometric_mean(rows).interval
        self.assertTrue(1.09 < low < 1.1 < high < 1.11, (low, high))

    def test_equal_times_are_not_significant(self):
        row = Speedup.of_rounds([1.0, 2.0], [1.0, 2.0])
        self.assertFalse(
            row.is_significant or Speedup.geometric_mean([row]).is_significant
        )


class Reports(unittest.TestCase):
    def test_table_hides_noise_but_keeps_it_in_the_mean(self):
        self.assertEqual(
            table(TIMES, "old", "new").splitlines(),
            [
                "| Workload       | old      | new      | Change       |",
                "| -------------- | -------- | -------- | ------------ |",
                "| better         | 3.99 s   | 996.7 ms | 4.00x faster |",
                "| worse          | 100.0 ms | 200.0 ms | 2.00x slower |",
                "| Geometric mean |          |          | 1.26x faster |",
                "",
                "With 95% confidence, the mean speed-up is between 1.091 and 1.455.",
                "Hidden because not significant (1 of 3): same",
            ],
        )

    def test_bars_grow_from_one_on_a_logarithmic_scale(self):
        better, same, worse, _ = ElementTree.fromstring(
            chart(TIMES, "old", "new")
        ).findall(".//{*}g/{*}rect")
        self.assertEqual(
            [bar.get("fill") for bar in (better, same, worse)],
            [FASTER, NOT_SIGNIFICANT, SLOWER],
        )
        self.assertAlmostEqual(
            float(better.get("width")), 2 * float(worse.get("width")), delta=0.5
        )
        self.assertAlmostEqual(
            float(worse.get("x")) + float(worse.get("width")),
            float(better.get("x")),
            delta=0.5,
        )

    def test_names_stay_text(self):
        name = '</text><script>"&|'
        times = {"old": {name: [2.0, 2.0]}, name: {name: [1.0, 1.0]}}
        svg = ElementTree.fromstring(chart(times, "old", name))
        self.assertIn(name, [text.text for text in svg.findall(".//{*}text")])
        self.assertEqual(svg.findall(".//{*}script"), [])
        self.assertIn(r'| </text><script>"&\| |', table(times, "old", name))


class CommandLine(unittest.TestCase):
    """The interpreters are `cat` and `sh`, which start at once."""

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.folder / "hello.py").write_text("hello\n")

    def compare(self, *arguments):
        return subprocess.run(
            [sys.executable, "-m", "bench.compare", *arguments],
            capture_output=True,
            text=True,
        )

    def assert_refused(self, message, *arguments):
        done = self.compare(*arguments)
        self.assertNotEqual(done.returncode, 0)
        self.assertIn(message, done.stderr)
        self.assertNotIn("Traceback", done.stderr)

    def test_saved_times_give_the_same_report(self):
        saved, drawn = self.folder / "times.json", self.folder / "chart.svg"
        first = self.compare(
            "cat", "cat", "-w", self.folder, "--rounds=3", "--json", saved
        )
        self.assertEqual(
            first.stderr, "warming up\nround 1 of 3\nround 2 of 3\nround 3 of 3\n"
        )
        rounds = {
            name: len(times["hello"])
            for name, times in json.loads(saved.read_text()).items()
        }
        self.assertEqual(rounds, {"cat #1": 3, "cat #2": 3})
        self.assertEqual(
            self.compare("cat", "cat", "--load", saved, "--svg", drawn).stdout,
            first.stdout,
        )
        self.assertIn("Speed of cat #2, relative to cat #1", drawn.read_text())
        self.assert_refused("no times for 'dog'", "dog", "cat #1", "--load", saved)

    def test_commands_take_turns_to_go_first(self):
        log, listed = self.folder / "a log; $HOME", self.folder / "workloads.json"
        listed.write_text(json.dumps({"log": [str(log)]}))
        self.compare(
            *(f"""sh -c 'printf {letter} >>"$0"'""" for letter in "AB"),
            "-w",
            listed,
            "--rounds=4",
            "--warmups=0",
        )
        self.assertEqual(log.read_text(), "ABBAABBA")

    def test_a_wrong_answer_is_not_timed(self):
        self.assert_refused("exited with status 1", "cat", "false", "-w", self.folder)
        self.assert_refused(
            "did not print what was expected of hello",
            "cat",
            "cat -n",
            "-w",
            self.folder,
        )
        (self.folder / "hello.out").write_text("goodbye\n")
        self.assert_refused(
            "did not print what was expected of hello", "cat", "cat", "-w", self.folder
        )

    def test_bad_input(self):
        wrong = self.folder / "wrong.json"
        wrong.write_text('{"a": 1}')
        for message, *arguments in [
            ("at least two commands", "cat"),
            ("once for each command", "cat", "cat", "-n", "one"),
            ("at least 2", "cat", "cat", "--rounds=1"),
            ("No closing quotation", "cat", "cat '"),
            (
                "No such file or directory: 'no-such-python'",
                "no-such-python",
                "cat",
                "-w",
                self.folder,
            ),
            ("not a regular expression", "cat", "cat", "-k", "("),
            ("no workload matches", "cat", "cat", "-k", "^$"),
            ("is not JSON", "cat", "cat", "-w", self.folder / "hello.py"),
            ("must map names to arguments", "cat", "cat", "-w", wrong),
            ("was not written by --json", "cat", "cat", "--load", wrong),
            (
                "there is no folder",
                "cat",
                "cat",
                "--svg",
                self.folder / "missing/chart.svg",
            ),
        ]:
            with self.subTest(message):
                self.assert_refused(message, *arguments)
