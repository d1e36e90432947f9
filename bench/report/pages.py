"""Fills the templates, and writes the page, its chart and the README's part."""

from fnmatch import fnmatchcase
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from . import chart, markdown
from .lines import find_line, lines_of, shortfalls
from .results import Results
from .steps import STEPS
from .targets import TABLES

BEGIN = "<!-- scripts/benchmarks writes from here -->\n"
END = "<!-- to here -->\n"


class Figures:
    """All that a template may ask."""

    def __init__(self, results: Results) -> None:
        self.results = results

    def table(self, name: str) -> str:
        return markdown.table(self.results, name)

    def ratio(self, table: str, workload: str) -> str:
        line = find_line(self.results, table, workload)
        return markdown.times(line.ratio) if line else markdown.NOT_MEASURED

    def ours(self, table: str, workload: str) -> str:
        line = find_line(self.results, table, workload)
        return markdown.figure(line.ours if line else None)

    def runs(self, table: str) -> str:
        lines = lines_of(self.results, table)
        runs = lines[0].ours["runs"] if lines else 0
        return {0: markdown.NOT_MEASURED, 1: "one run"}.get(runs, f"median of {runs}")

    def machines(self) -> list[str]:
        return sorted({outcome.machine for outcome in self.results.values()})

    def bars(self) -> dict[str, int]:
        lines = [line for name in TABLES for line in lines_of(self.results, name) if line.target]
        total = sum(bool(target) for table in TABLES.values() for target in table.rows.values())
        missed = sum(line.misses for line in lines)
        return {"met": len(lines) - missed, "missed": missed, "unmeasured": total - len(lines)}

    def shortfalls(self) -> str:
        rows = [markdown.shortfall(line) for line in shortfalls(self.results)]
        return markdown.grid(rows) if rows else "No measured row loses or misses its bar."

    def falls_short(self, *patterns: str) -> bool:
        """Whether a row that matches a pattern, such as `wide*:cold-*`, is among the shortfalls."""
        names = [f"{line.table_name}:{line.workload}" for line in shortfalls(self.results)]
        return any(fnmatchcase(name, pattern) for name in names for pattern in patterns)

    def sources(self) -> str:
        machines = self.machines()
        rows = []
        for step in sorted(step.name for step in STEPS if step.name in self.results):
            outcome = self.results[step]
            row = {"Step": f"`{step}`", "Date": outcome.date, "Commit": outcome.commit}
            if len(machines) > 1:
                row["Machine"] = str(machines.index(outcome.machine) + 1)
            rows.append(row | {"Seconds": str(outcome.seconds), "Command": f"`{outcome.command}`"})
        return markdown.grid(rows) if rows else "Nothing has been measured."


def fill(template: str, results: Results) -> str:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        undefined=StrictUndefined,
        keep_trailing_newline=True,
        trim_blocks=True,
    )
    return environment.get_template(template).render(figures=Figures(results), times=markdown.times)


def between_markers(readme: str, part: str) -> str:
    before, _, rest = readme.partition(BEGIN)
    _, end, after = rest.partition(END)
    if not end:
        raise ValueError(f"README.md lacks the lines {BEGIN.strip()} and {END.strip()}")
    return before + BEGIN + part + END + after


def write(results: Results, readme: Path, root: Path) -> None:
    """Writes nothing unless all three can be made."""
    files = {
        "docs/benchmarks.md": fill("benchmarks.md.jinja", results),
        "docs/benchmarks.svg": chart.draw(results),
        "README.md": between_markers(readme.read_text("utf-8"), fill("readme.md.jinja", results)),
    }
    (root / "docs").mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (root / name).write_text(text, "utf-8")
