"""Spells figures and tables."""

from .lines import Line, find_line, is_rate, lines_of, median
from .results import Results, Row
from .targets import TABLES, Table

NOT_MEASURED = "not measured"
NAMES = {
    "tags": "libtags",
    "tagfs": "TagFS",
    "tagfs-secure": "TagFS, secure",
    "tagfs-encrypted": "TagFS, encrypted",
    "tagkv-device": "tagkv on a device",
    "tagkv-audited": "tagkv, audited",
    "tagkv-crypt": "Encrypted only",
    "tagkv-audit": "Audited only",
    "plain": "Plain tagkv",
    "alone": "The tenant alone",
    "leveldb": "LevelDB",
    "rocksdb": "RocksDB",
    "lmdb": "LMDB",
    "tkrzw": "Tkrzw",
    "sqlite": "SQLite",
    "redis": "Redis",
    "ext4-fuse": "ext4 + FUSE",
    "ext4-fuse-wb": "ext4 + FUSE, writeback",
    "ext4": "Plain ext4",
}
USAGE = {
    "cpu_s": ("CPU s", 1),
    "disk_bytes": ("Disk MiB", 2**20),
    "peak_anonymous_bytes": ("Memory MiB", 2**20),
}


def name_of(engine: str) -> str:
    return NAMES.get(engine, engine)


def number(value: float) -> str:
    """Three digits, or fewer below 1."""
    return f"{value:,.{0 if value >= 99.95 else 1 if value >= 9.995 else 2}f}"


def times(ratio: float | None) -> str:
    return "" if ratio is None else f"{number(ratio)}x"


def unit_of(row: Row) -> tuple[float, str]:
    """What to multiply the row's figures by, and what follows them."""
    if not is_rate(row):
        unit = "µs" if row["unit"] == "us" else row["unit"]
        return 1, unit if unit.startswith("x ") else f" {unit}"
    rate = median(row)
    if "mib_per_s" in row:
        return row["mib_per_s"] / rate, " MiB/s"
    if rate < 1:
        return 3600, " an hour"
    return (1e-6, "M") if rate >= 999_500 else (1e-3, "k") if rate >= 999.5 else (1, "")


def figure(row: Row | None) -> str:
    if row is None:
        return NOT_MEASURED
    scale, unit = unit_of(row)
    text = number(median(row) * scale) + unit
    if row["runs"] == 1:
        return text
    field = "ops_per_s" if is_rate(row) else "value"
    return f"{text} ({number(row[field + '_min'] * scale)}-{number(row[field + '_max'] * scale)})"


def target_cells(table: Table, workload: str, missed: bool) -> list[str]:
    target = table.rows[workload]
    if target is None:
        return ["", ""]
    form = "{:,g}x" if table.peers else "≤ {:,g}" if target.at_most else "≥ {:,g}"
    bar = form.format(target.bar) + (", **missed**" if missed else "")
    return [bar, "" if target.goal is None else form.format(target.goal)]


def usage_cell(line: Line, field: str) -> str:
    return ", ".join(number(row[field] / USAGE[field][1]) for row in (line.ours, line.best_peer))


def cells(table: Table, workload: str, line: Line | None) -> dict[str, str]:
    """By the column's heading."""
    rows = line.rows if line else {}
    row = {"Workload": f"`{workload}`"}
    row |= {name_of(engine): figure(rows.get(engine)) for engine in (table.ours, *table.peers)}
    if table.peers:
        row["Ratio"] = times(line.ratio) if line else ""
    if any(table.rows.values()):
        row["Bar"], row["Goal"] = target_cells(table, workload, line is not None and line.misses)
    row |= {name_of(engine): figure(rows.get(engine)) for engine in table.beside}
    if table.peers:
        row |= {USAGE[field][0]: usage_cell(line, field) if line else "" for field in table.usage}
    return row


def grid(rows: list[dict[str, str]]) -> str:
    lines = [list(rows[0]), ["---"] * len(rows[0]), *(list(row.values()) for row in rows)]
    return "\n".join("| " + " | ".join(line) + " |" for line in lines)


def caption(results: Results, step: str) -> str:
    rows = results[step].rows
    counts = sorted({row["runs"] for row in rows})
    runs = "one run" if counts == [1] else " or ".join(map(str, counts)) + " runs"
    return f"`{step}`: N = {rows[0]['records']:,}, {runs}."


def table(results: Results, name: str) -> str:
    layout = TABLES[name]
    if not lines_of(results, name):
        bars = sorted({target_cells(layout, workload, False)[0] for workload in layout.rows} - {""})
        held = f" Its bar is {bars[0]}." if len(bars) == 1 else ""
        return f"Not measured: run `scripts/benchmarks {layout.step}`.{held}"
    rows = [cells(layout, workload, find_line(results, name, workload)) for workload in layout.rows]
    return f"{caption(results, layout.step)}\n\n{grid(rows)}"


def shortfall(line: Line) -> dict[str, str]:
    peers = line.table.peers
    return {
        "Step": f"`{line.table.step}`",
        "Workload": f"`{line.workload}`",
        "Engine": name_of(line.table.ours),
        "Against": name_of(line.best_peer["engine"]) if peers else "",
        "Result": times(line.ratio) or figure(line.ours),
        "Bar": target_cells(line.table, line.workload, line.misses)[0],
    }
