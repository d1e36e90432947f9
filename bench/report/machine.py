"""Says where and on what a figure was measured."""

import os
import platform
import re
import subprocess
from pathlib import Path

PEER_PACKAGES = {
    "libleveldb-dev": "LevelDB",
    "librocksdb-dev": "RocksDB",
    "liblmdb-dev": "LMDB",
    "libtkrzw-dev": "Tkrzw",
    "libsqlite3-dev": "SQLite",
    "redis-tools": "Redis",
    "libfuse3-dev": "libfuse",
    "gocryptfs": "gocryptfs",
}


def ask(*command: str | Path) -> str:
    """Empty if the command is missing or has no answer."""
    try:
        return subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip()
    except FileNotFoundError:
        return ""


def find(pattern: str, text: str) -> str:
    match = re.search(pattern, text, re.MULTILINE)
    return match[1] if match else ""


def compiler(build: Path) -> str:
    settings = "".join(path.read_text() for path in build.glob("CMakeFiles/*/CMakeCCompiler.cmake"))
    name = find(r'CMAKE_C_COMPILER_ID "(.*)"', settings).replace("GNU", "GCC")
    return name + " " + find(r'CMAKE_C_COMPILER_VERSION "(.*)"', settings)


def peers() -> list[str]:
    versions = {
        name: find(r"^(?:\d+:)?([\d.]+)", ask("dpkg-query", "-W", "-f", "${Version}", package))
        for package, name in PEER_PACKAGES.items()
    }
    return [f"{name} {version}" for name, version in versions.items() if version]


def describe(build: Path, stores: Path) -> str:
    processors = Path("/proc/cpuinfo").read_text()
    model = find(r"^model name\s*: (.*)", processors) or platform.machine()
    virtual = " in a virtual machine" if " hypervisor" in processors else ""
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    file_system = ask("findmnt", "--noheadings", "--output", "FSTYPE", "--target", stores)
    return ", ".join(
        [
            f"{len(os.sched_getaffinity(0))} cores of {model}{virtual}",
            f"{memory / 2**30:.0f} GiB",
            "Linux " + find(r"^(\d+\.\d+)", platform.release()),
            file_system.rpartition("\n")[2],
            platform.freedesktop_os_release()["PRETTY_NAME"],
            compiler(build),
            *peers(),
        ]
    )


def commit(project: Path) -> str:
    """What this program writes does not count as a change."""
    written = (":!bench/results", ":!docs", ":!README.md")
    changes = ask("git", "-C", project, "status", "--porcelain", "-uno", "--", ".", *written)
    head = ask("git", "-C", project, "rev-parse", "--short", "HEAD") or "unknown"
    return f"{head} with changes" if changes else head
