"""Holds the measured rows against their peers and their targets."""

from dataclasses import dataclass

from .results import Results, Row
from .targets import TABLES, Table, Target


def is_rate(row: Row) -> bool:
    return "unit" not in row


def median(row: Row) -> float:
    return float(row["ops_per_s" if is_rate(row) else "value"])


@dataclass(frozen=True)
class Line:
    """A workload in a table, measured for our engine and for all of the table's peers."""

    table_name: str
    workload: str
    rows: dict[str, Row]  # by engine

    @property
    def table(self) -> Table:
        return TABLES[self.table_name]

    @property
    def target(self) -> Target | None:
        return self.table.rows[self.workload]

    @property
    def ours(self) -> Row:
        return self.rows[self.table.ours]

    @property
    def best_peer(self) -> Row:
        """Of figures other than rates, which are waits and sizes, the least is the best."""
        best = max if is_rate(self.ours) else min
        return best((self.rows[peer] for peer in self.table.peers), key=median)

    @property
    def ratio(self) -> float | None:
        """Above 1 where ours is the better. A figure of zero has no ratio."""
        if not self.table.peers:
            return None
        ours, peer = median(self.ours), median(self.best_peer)
        if min(ours, peer) <= 0:
            return None
        return ours / peer if is_rate(self.ours) else peer / ours

    @property
    def misses(self) -> bool:
        figure = self.ratio if self.table.peers else median(self.ours)
        return self.target is not None and (figure is None or not self.target.is_met(figure))

    @property
    def loses(self) -> bool:
        if not self.table.peers or self.table.is_cost:
            return False
        ours, peer = median(self.ours), median(self.best_peer)
        return ours < peer if is_rate(self.ours) else ours > peer


def find_line(results: Results, table_name: str, workload: str) -> Line | None:
    """A row that lacks a peer counts as not measured, since the absent one might be the best."""
    table = TABLES[table_name]
    if workload not in table.rows:
        raise ValueError(f"table {table_name} has no workload {workload}")
    if table.step not in results:
        return None
    rows = {row["engine"]: row for row in results[table.step].rows if row["workload"] == workload}
    complete = all(engine in rows for engine in (table.ours, *table.peers))
    return Line(table_name, workload, rows) if complete else None


def lines_of(results: Results, table_name: str) -> list[Line]:
    found = (find_line(results, table_name, workload) for workload in TABLES[table_name].rows)
    return [line for line in found if line is not None]


def shortfalls(results: Results) -> list[Line]:
    return [
        line for name in TABLES for line in lines_of(results, name) if line.misses or line.loses
    ]
