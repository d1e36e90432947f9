"""Draws our ratio to the best peer in each of the main workloads, with gnuplot."""

import subprocess

from .lines import Line, lines_of
from .markdown import times
from .results import Results

COLUMNS = (
    (
        ("tagkv against Tkrzw", "kv"),
        ("YCSB against Tkrzw", "ycsb"),
        ("Personal data against SQLite", "privacy"),
    ),
    (
        ("TagFS against ext4 through FUSE", "fs"),
        ("The server against Redis, per CPU second", "server"),
        ("WordNet against SQLite", "graph"),
    ),
)
WIDTH = 900
LINE_HEIGHT = 21
MARGIN = 75  # below the lines, for the axis and the legend
LEAST, MOST = 0.25, 16  # a longer bar is cut off, and its label gives the figure
FASTER, SLOWER, INK = "#4c94d6", "#e8833a", "#1f2328"

# The background is opaque, so that the chart reads the same on a light page and a dark one.
PREAMBLE = f"""
set terminal svg size {WIDTH},{{height}} font "sans-serif,14" enhanced background "#ffffff"
set multiplot
unset key
unset ytics
set border 1 linecolor "#8c959f"
set logscale x 2
set xrange [{LEAST}:{MOST * 1.001}]
set xtics nomirror scale 0 textcolor "#57606a" ("1/4" 0.25, "1/2" 0.5, "1x" 1, "2x" 2, "4x" 4, \
    "8x" 8, "16x" 16)
set tmargin at screen 0.99
set bmargin at screen {MARGIN - 15}.0 / {{height}}
set label "Speed as a multiple of the peer's. Blue is faster and orange slower. \
A black tick marks the bar that the row is held to." at screen 0.5, screen 16.0 / {{height}} \
    center textcolor "#57606a"
"""


def label(text: str, x: str, y: int, style: str) -> str:
    return f'set label "{text}" at {x}, first {y} {style} textcolor "{INK}" front'


def draw_line(line: Line, ratio: float, y: int) -> list[str]:
    end = min(max(ratio, LEAST), MOST)
    commands = [
        label(line.workload, "graph -0.02", y, "right"),
        label(times(ratio), "graph 1.17", y, "right"),
        f'set arrow from graph 0, first {y} to graph 1, first {y} nohead back linecolor "#e4e8ec"',
        f"set object rectangle from 1, {y - 0.33} to {end}, {y + 0.33} front "
        f'fillcolor "{FASTER if ratio >= 1 else SLOWER}" fillstyle solid noborder',
    ]
    if line.target is not None:
        bar = line.target.bar
        commands.append(
            f"set arrow from {bar}, {y - 0.42} to {bar}, {y + 0.42} nohead front "
            f'linewidth 2 linecolor "{INK}"'
        )
    return commands


def draw_column(results: Results, panels: tuple[tuple[str, str], ...]) -> tuple[list[str], int]:
    """Returns the commands, and how many lines they take."""
    commands = []
    y = 0
    for title, table in panels:
        commands.append(label(f"{{/:Bold {title}}}", "graph -0.42", y + 1, "left"))
        y += 2
        ratios = [(line, line.ratio) for line in lines_of(results, table) if line.ratio]
        for line, ratio in ratios:
            commands += draw_line(line, ratio, y)
            y += 1
        if not ratios:
            commands.append(label("not measured", "graph -0.02", y, "right"))
            y += 1
    return commands, y


def draw(results: Results) -> str:
    columns = [draw_column(results, panels) for panels in COLUMNS]
    depth = max(lines for _, lines in columns)
    script = [PREAMBLE.format(height=depth * LINE_HEIGHT + MARGIN), f"set yrange [{depth}:0]"]
    for number, (commands, _) in enumerate(columns):
        left = number / len(columns)
        script += [f"set lmargin at screen {left + 0.14}", f"set rmargin at screen {left + 0.43}"]
        script += [*commands, f"plot {depth + 1} notitle", "unset label; unset arrow; unset object"]
    script.append("unset multiplot")
    return subprocess.run(
        ["gnuplot"], input="\n".join(script), stdout=subprocess.PIPE, text=True, check=True
    ).stdout
