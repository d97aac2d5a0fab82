"""Tables and plots of a suite's figures."""

import csv
import statistics
import subprocess
from pathlib import Path

from library import Figures
from suites import Suite

WEFT = "Weft"
# A size that costs this many times the next larger one points to a badly placed threshold.
CLIFF = 1.25

# By library.
Results = dict[str, Figures]


def cases_of(results: Results) -> list[str]:
    return list(dict.fromkeys(case for case, _ in results[WEFT]))


def best_other(results: Results, row: tuple[str, int]) -> float | None:
    others = [figures[row] for name, figures in results.items() if name != WEFT and row in figures]
    return min(others, default=None)


def label(suite: Suite, size: int) -> str:
    if suite.size_unit != "bytes":
        return f"{size} {suite.size_unit}"
    unit, scale = next(pair for pair in (("MiB", 20), ("KiB", 10), ("B", 0)) if size >> pair[1])
    return f"{size >> scale} {unit}"


def cell(results: Results, row: tuple[str, int]) -> str:
    if row not in results[WEFT]:
        return ""
    own, best = results[WEFT][row], best_other(results, row)
    digits = f"{own:.0f}" if own >= 100 else f"{own:#.3g}"
    return f"{digits} ({own / best:.2f})" if best else digits


def summary(suite: Suite, results: Results) -> list[str]:
    own = results[WEFT]
    ratios = {row: own[row] / best for row in own if (best := best_other(results, row))}
    lines = []
    if ratios:
        case, size = max(ratios, key=lambda row: ratios[row])
        lines.append(
            f"Over all {len(ratios)} rows the mean ratio is "
            f"{statistics.geometric_mean(ratios.values()):.2f}. Weft loses "
            f"{sum(ratio > 1 for ratio in ratios.values())}, and its worst is {case} at "
            f"{label(suite, size)}, with {ratios[case, size]:.2f}."
        )
    for (case, size), (next_case, larger) in zip(own, list(own)[1:]):
        factor = own[case, size] / own[next_case, larger]
        if case == next_case and factor > CLIFF:
            lines.append(
                f"{case} costs {factor:.2f} times as much at {label(suite, size)} as at "
                f"{label(suite, larger)}."
            )
    return lines


def table(suite: Suite, results: Results) -> str:
    rows = [["Case", *(label(suite, size) for size in suite.columns)]]
    rows.append(["---"] * len(rows[0]))
    for case in cases_of(results):
        rows.append([case, *(cell(results, (case, size)) for size in suite.columns)])
    lines = ["| " + " | ".join(row) + " |" for row in rows]
    return "\n".join([f"## {suite.title}", "", *lines, "", *summary(suite, results), ""])


def write_csv(results: Results, path: Path) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["case", "size", *results])
        for row in results[WEFT]:
            writer.writerow([*row, *(figures.get(row, "") for figures in results.values())])


def quoted(text: str) -> str:
    """Between single quotes gnuplot expands nothing."""
    return "'" + " ".join(text.split()).replace("'", "''") + "'"


def panel(case: str, results: Results) -> list[str]:
    curves = {
        name: [f"{size} {value}" for (of, size), value in figures.items() if of == case]
        for name, figures in results.items()
    }
    styles = [
        f"'-' with lines lt {index + 1} lw {3 if name == WEFT else 1.3} title {quoted(name)}"
        for index, (name, points) in enumerate(curves.items())
        if points
    ]
    data = [line for points in curves.values() if points for line in [*points, "e"]]
    return [f"set title {quoted(case)}", "plot " + ", ".join(styles), *data, "unset key"]


def plot(suite: Suite, results: Results, path: Path) -> None:
    cases = [case for case in cases_of(results) if sum(of == case for of, _ in results[WEFT]) > 1]
    across = 2  # narrower panels have no room for the labels of their sizes
    down = -(-len(cases) // across)
    ticks = ", ".join(f"{quoted(label(suite, size))} {size}" for size in suite.columns)
    script = [
        f"set terminal svg size 1020,{310 * down} font 'sans-serif,12' noenhanced"
        " background 'white'",
        f"set output {quoted(str(path))}",
        f"set multiplot layout {down},{across}",
        f"set logscale xy; set autoscale xfix; set grid; set key top left; set xtics ({ticks})",
        "set ylabel 'µs'" if suite.size_unit == "bytes" else "",
        *(line for case in cases for line in panel(case, results)),
    ]
    subprocess.run(["gnuplot"], input="\n".join(script) + "\n", encoding="utf-8", check=True)
