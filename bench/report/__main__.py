"""The command line of scripts/benchmarks."""

import os
import signal
import subprocess
import sys
import time
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from . import pages, results, runner, steps
from .steps import Step

PROJECT = Path(__file__).resolve().parents[2]
BUILD = PROJECT / os.environ.get("TAGS_BUILD_DIR", "build")
INPUTS = {
    "device": "a block device that holds only zeroes, for kv/device",
    "tree": "a folder or tar archive of source files, for fs/tree",
    "openssl": "the tar archive of OpenSSL's source, for fs/openssl",
}


def absolute(text: str) -> Path:
    path = Path(text).resolve()
    if not path.exists():
        raise ValueError(text)
    return path


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def parse() -> Namespace:
    parser = ArgumentParser(
        prog="scripts/benchmarks",
        description="Runs the benchmarks, stores each step's results in bench/results, and writes "
        "docs/benchmarks.md, its chart and the README's figures from all that is stored there.",
    )
    add = parser.add_argument
    add("names", nargs="*", metavar="SUITE", help=f"{', '.join(steps.SUITES)}, or a step (all)")
    add("--list", action="store_true", help="list the steps that would run, and stop")
    add("--slow", action="store_true", help="run the suites' slow steps too")
    add("--pages", action="store_true", help="run nothing, and write the pages again")
    add("--tiny", action="store_true", help="try it at a 100th of the size, into build/tiny")
    add("--runs", type=positive, metavar="R", help="in place of each step's own count")
    add("--timeout", type=positive, metavar="S", help="for a step (twice its estimate, and 60 s)")
    add("--dir", type=absolute, metavar="PATH", help="where the stores go (the build folder)")
    for option, meaning in INPUTS.items():
        add(f"--{option}", type=absolute, metavar="PATH", help=meaning)
    return parser.parse_intermixed_args()


def resize(step: Step, options: Namespace) -> Step:
    if options.tiny:
        step = replace(step, records=step.tiny_records, runs=1)
    if options.runs and step.suite != "cli":
        step = replace(step, runs=options.runs, seconds=step.seconds * options.runs // step.runs)
    return step


def plan(options: Namespace) -> list[Step]:
    planned = []
    for step in steps.choose(options.names, options.slow):
        if step.needs and getattr(options, step.needs) is None:
            print(f"Leaving out {step.name}, which needs --{step.needs}")
        elif options.tiny and not step.shrinks:
            print(f"Leaving out {step.name}, which has no tiny size")
        else:
            planned.append(resize(step, options))
    return planned


def clock(seconds: float) -> str:
    return f"{int(seconds) // 60}:{int(seconds) % 60:02}"


def run_all(planned: list[Step], options: Namespace, folder: Path) -> list[str]:
    """Returns the steps that failed, whose earlier results stay."""
    inputs = {option: getattr(options, option) for option in INPUTS if getattr(options, option)}
    places = runner.Places(PROJECT, BUILD, options.dir or BUILD, inputs)
    failed = []
    start = time.monotonic()
    for number, step in enumerate(planned):
        left = sum(later.seconds for later in planned[number:])
        estimate = "" if options.tiny else f" (about {clock(step.seconds)} of {clock(left)} left)"
        print(f"[{clock(time.monotonic() - start)}] {step.name}{estimate}", flush=True)
        try:
            outcome = runner.run(step, places, options.timeout or 2 * step.seconds + 60)
        except runner.StepFailed as error:
            print(f"       failed: {error}", flush=True)
            failed.append(step.name)
        else:
            results.store(folder, step.suite, step.name, outcome)
            print(f"       stored {len(outcome.rows)} rows after {clock(outcome.seconds)}")
    return failed


def main() -> int:
    options = parse()
    planned = [] if options.pages else plan(options)
    if options.list:
        for step in planned:
            print(f"{step.name:14}{clock(step.seconds):>6}  {' '.join(step.command())}")
        print(f"{'about':14}{clock(sum(step.seconds for step in planned)):>6}")
        return 0
    root = BUILD / "tiny" if options.tiny else PROJECT
    folder = root / "bench/results"
    results.load(folder)  # a damaged file is better found before the run than after
    failed = run_all(planned, options, folder)
    pages.write(results.load(folder), PROJECT / "README.md", root)
    print(f"Wrote {root / 'docs/benchmarks.md'}")
    if failed:
        print(f"These failed, and keep any earlier results: {' '.join(failed)}", file=sys.stderr)
    return 1 if failed else 0


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        sys.exit(main())
    except (OSError, ValueError, subprocess.CalledProcessError) as error:
        print(f"scripts/benchmarks: {error}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit("Stopped. The steps that ended are stored; --pages writes the pages from them.")
