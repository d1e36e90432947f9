"""Runs one step in a folder of its own, under a timeout."""

import json
import os
import signal
import subprocess
import time
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from . import machine
from .results import Outcome
from .steps import Step

GRACE_SECONDS = 30  # for tags-bench to unmount and remove what it made


class StepFailed(Exception):
    pass


@dataclass(frozen=True)
class Places:
    project: Path
    build: Path
    stores: Path
    inputs: dict[str, Path]  # by the option that gave each


def stop(process: "subprocess.Popen[str]") -> None:
    """The process leads a group, which holds what it started and nothing else."""
    os.killpg(process.pid, signal.SIGTERM)
    try:
        process.wait(GRACE_SECONDS)
    except subprocess.TimeoutExpired:
        os.killpg(process.pid, signal.SIGKILL)


def output_of(command: list[str], folder: str, timeout: float) -> str:
    with subprocess.Popen(
        command,
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            output, _ = process.communicate(timeout=timeout)
        except subprocess.TimeoutExpired as error:
            raise StepFailed(f"it took more than {timeout:g} s; see --timeout") from error
        finally:
            if process.poll() is None:
                stop(process)
    if process.returncode != 0:
        raise StepFailed(f"it ended with status {process.returncode}")
    return output


def run(step: Step, places: Places, timeout: float) -> Outcome:
    paths = {
        "tags-bench": places.build / "bin/tags-bench",
        "bench/cli.sh": places.project / "bench/cli.sh",
        "BIN_DIR": places.build / "bin",
    } | {option.upper(): path for option, path in places.inputs.items()}
    commit = machine.commit(places.project)
    start = time.monotonic()
    with TemporaryDirectory(prefix="benchmarks.", dir=places.stores) as folder:
        output = output_of([str(paths.get(word, word)) for word in step.command()], folder, timeout)
    try:
        rows = [json.loads(line) for line in output.splitlines()]
    except ValueError as error:
        raise StepFailed(f"its output is not JSON Lines: {error}") from error
    return Outcome(
        command=" ".join(step.command()),
        date=datetime.now(UTC).date().isoformat(),
        commit=commit,
        machine=machine.describe(places.build, places.stores),
        seconds=round(time.monotonic() - start),
        rows=rows,
    )
