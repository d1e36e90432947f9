"""The page of benchmarks says what its results say. Every figure here is made up for the test."""

import re
import tempfile
import unittest
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

from report import chart, pages, results, runner, steps
from report.targets import TABLES

PROJECT = Path(__file__).resolve().parents[2]


def rate(workload, engine, median, runs=3):
    return {
        "workload": workload,
        "engine": engine,
        "records": 100,
        "runs": runs,
        "ops_per_s": median,
        "ops_per_s_min": median / 2,
        "ops_per_s_max": median * 2,
        "cpu_s": 1,
        "disk_bytes": 2**20,
    }


def wait(workload, engine, ms):
    return rate(workload, engine, 1, runs=1) | {"value": ms, "unit": "ms"}


def outcome(*rows):
    return results.Outcome("no command", "2000-01-01", "no commit", "test data", 1, list(rows))


MADE_UP = {
    "kv/main": outcome(
        rate("insert", "tagkv", 4e6),
        rate("insert", "tkrzw", 1e6),
        rate("get", "tagkv", 1200),
        rate("get", "tkrzw", 1000),
        rate("delete", "tagkv", 7e6),
        wait("slowest-put", "tagkv", 101),
        wait("open-after-kill", "tagkv", 2000),
    ),
    "wide/main": outcome(
        rate("sequential-get", "tagkv", 100),
        rate("sequential-get", "tkrzw", 50),
        rate("sequential-get", "lmdb", 400),
        rate("sequential-get", "leveldb", 200),
    ),
    "tenants/main": outcome(rate("get", "tagkv", 95), rate("get", "alone", 100)),
    "server/main": outcome(
        wait("set-slowest", "tagkv", 8),
        wait("set-slowest", "redis", 4),
        wait("get-slowest", "tagkv", 0),
        wait("get-slowest", "redis", 4),
    ),
}


class Page(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.page = pages.fill("benchmarks.md.jinja", MADE_UP)
        cls.losses = cls.page.split("## Where Tags loses")[1].split("\n## ")[0]

    def test_a_row_has_its_range_ratio_and_targets(self):
        row = "| `insert` | 4.00M (2.00-8.00) | 1.00M (0.50-2.00) | 4.00x | 2x | 4x |"
        self.assertIn(row, self.page)

    def test_losses_and_misses_are_listed_and_nothing_else(self):
        self.assertEqual(
            [line for line in self.losses.splitlines() if line.startswith("| `")],
            [
                "| `kv/main` | `get` | tagkv | Tkrzw | 1.20x | 1.3x, **missed** |",
                "| `kv/main` | `slowest-put` | tagkv |  | 101 ms | ≤ 100, **missed** |",
                "| `wide/main` | `sequential-get` | tagkv | LMDB | 0.25x |  |",
                "| `server/main` | `set-slowest` | tagkv | Redis | 0.50x |  |",
            ],
        )
        self.assertRegex(self.page, r"Bars met: 3\. \S+ 2\. ")

    def test_a_reason_is_given_only_for_a_row_that_falls_short(self):
        self.assertIn("ascending order", self.losses)
        self.assertNotIn("jemalloc", self.losses)

    def test_what_was_not_measured_says_so(self):
        self.assertIn("Not measured: run `scripts/benchmarks fs/main`.", self.page)
        self.assertIn("| `delete` | not measured | not measured |", self.page)  # it lacks its peer

    def test_every_table_is_shown_once_and_has_a_step(self):
        template = (PROJECT / "bench/report/benchmarks.md.jinja").read_text("utf-8")
        self.assertCountEqual(re.findall(r'figures\.table\("(.*?)"\)', template), TABLES)
        self.assertEqual({table.step for table in TABLES.values()}, {s.name for s in steps.STEPS})

    def test_the_chart_has_each_ratio(self):
        texts = {text.strip() for text in ElementTree.fromstring(chart.draw(MADE_UP)).itertext()}
        self.assertLessEqual({"insert", "4.00x", "1.20x", "not measured"}, texts)


class Files(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def test_only_the_marked_part_of_the_readme_changes(self):
        pages.write(MADE_UP, PROJECT / "README.md", self.folder)
        old, new = ((root / "README.md").read_text("utf-8") for root in (PROJECT, self.folder))
        self.assertIn("| Insert | 4.00M (2.00-8.00) | 4.00x | not measured |", new)
        self.assertEqual(new.split(pages.BEGIN)[0], old.split(pages.BEGIN)[0])
        self.assertEqual(new.split(pages.END)[1], old.split(pages.END)[1])

    def test_a_readme_without_markers_stops_everything(self):
        (self.folder / "README.md").write_text("no markers")
        with self.assertRaisesRegex(ValueError, "lacks the lines"):
            pages.write(MADE_UP, self.folder / "README.md", self.folder)
        self.assertEqual([path.name for path in self.folder.iterdir()], ["README.md"])

    def test_a_rerun_replaces_its_own_step_alone(self):
        first = outcome(rate("get", "tagkv", 1))
        second = replace(first, date="2000-01-02")
        for step, stored in (("kv/main", first), ("kv/churn", first), ("kv/main", second)):
            results.store(self.folder, "kv", step, stored)
        self.assertEqual(results.load(self.folder), {"kv/main": second, "kv/churn": first})

    def test_a_damaged_file_is_named(self):
        (self.folder / "kv.json").write_text("{")
        with self.assertRaisesRegex(ValueError, "kv.json is not a file of results"):
            results.load(self.folder)

    def test_a_step_that_fails_or_overruns_gives_no_results(self):
        with self.assertRaisesRegex(runner.StepFailed, "status 1"):
            runner.output_of(["false"], self.folder, 60)
        with self.assertRaisesRegex(runner.StepFailed, "more than"):
            runner.output_of(["sleep", "600"], self.folder, 0.01)


class Choice(unittest.TestCase):
    def test_a_slow_step_runs_only_when_asked_for(self):
        def chosen(names, slow=False):
            return [step.name for step in steps.choose(names, slow)]

        self.assertEqual(chosen(["wide"]), ["wide/main"])
        self.assertEqual(chosen(["wide"], slow=True), ["wide/main", "wide/large"])
        self.assertEqual(chosen(["wide/large"]), ["wide/large"])
        with self.assertRaisesRegex(ValueError, "no suite or step 'narrow'"):
            chosen(["narrow"])


unittest.main()
