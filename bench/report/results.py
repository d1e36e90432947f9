"""The stored results: a file for each suite, holding the latest outcome of each of its steps."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

Row = dict[str, Any]  # as `tags-bench --json` prints it


@dataclass(frozen=True)
class Outcome:
    command: str
    date: str
    commit: str
    machine: str
    seconds: int
    rows: list[Row]


Results = dict[str, Outcome]  # by the step's name


def read_suite(path: Path) -> Results:
    try:
        return {step: Outcome(**fields) for step, fields in json.loads(path.read_text()).items()}
    except (ValueError, TypeError, AttributeError) as error:
        raise ValueError(f"{path} is not a file of results: {error}") from error


def load(folder: Path) -> Results:
    results: Results = {}
    for path in sorted(folder.glob("*.json")):
        results |= read_suite(path)
    return results


def store(folder: Path, suite: str, step: str, outcome: Outcome) -> None:
    """Keeps the suite's other steps, even if it is interrupted."""
    path = folder / f"{suite}.json"
    results = (read_suite(path) if path.exists() else {}) | {step: outcome}
    folder.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(".new")
    fields = {name: asdict(results[name]) for name in sorted(results)}
    draft.write_text(json.dumps(fields, indent=1) + "\n")
    draft.replace(path)
