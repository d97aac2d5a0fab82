"""Times one plain MPI program on Weft and on other MPI libraries, and writes tables and plots.

Without --library, the others are conda-forge's MPICH, Open MPI, Intel MPI and MVAPICH, which
micromamba installs in the output folder. Without micromamba, it is the MPI on PATH.
"""

import argparse
import shutil
import statistics
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import report
from library import PACKAGES, Failure, Figures, Library, install, prefix_on_path
from suites import SUITES, Suite


def other_prefixes(named: list[list[str]], output: Path) -> dict[str, Path]:
    if named:
        return {name: Path(prefix).resolve() for name, prefix in named}
    if shutil.which("micromamba"):
        return {name: install(name, output / "installed" / PACKAGES[name]) for name in PACKAGES}
    if prefix := prefix_on_path():
        return {f"MPI in {prefix}": prefix}
    sys.exit("compare: there is no micromamba and no MPI on PATH, so name a --library")


def medians(rounds: list[Figures]) -> Figures:
    return {row: statistics.median(figures[row] for figures in rounds) for row in rounds[0]}


def measure(suite: Suite, libraries: list[Library], rounds: int) -> report.Results:
    """The libraries take turns, so that a busy spell of the machine hits them all."""
    results: report.Results = {library.name: {} for library in libraries}
    running = list(libraries)
    for job in suite.jobs:
        samples: dict[str, list[Figures]] = defaultdict(list)
        for library in libraries * rounds:
            try:
                if library in running:
                    samples[library.name].append(library.run(job))
            except Failure as failure:
                if library.name == report.WEFT:
                    raise
                print(f"{library.name} is left out from here: {failure}", file=sys.stderr)
                running.remove(library)
        for library in running:
            results[library.name] |= medians(samples[library.name])
    return results


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/compare", description=__doc__)
    parser.add_argument("--suite", action="append", choices=SUITES, help="by default, all")
    parser.add_argument("--rounds", type=int, choices=range(1, 100), default=7, metavar="1..99")
    parser.add_argument(
        "--library",
        action="append",
        nargs=2,
        metavar=("NAME", "PREFIX"),
        help="an MPI whose mpicc, mpicxx and mpiexec are in PREFIX/bin",
    )
    parser.add_argument("--output", type=Path, default="build/compare", metavar="FOLDER")
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    names = [report.WEFT, *(name for name, _ in arguments.library or [])]
    if len(set(names)) < len(names):
        parser.error(f"each library needs a name of its own, and {report.WEFT} is taken")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    output = arguments.output.resolve()
    prefixes = {report.WEFT: arguments.build.resolve() / "lib/weft"}
    prefixes |= other_prefixes(arguments.library, output)
    libraries = [
        Library(name, prefix, output / "programs" / str(index))
        for index, (name, prefix) in enumerate(prefixes.items())
    ]
    for library in libraries:
        library.build()
    print("A cell has Weft's median, and its ratio to the best other library's.\n")
    for name in arguments.suite or SUITES:
        results = measure(SUITES[name], libraries, arguments.rounds)
        table = report.table(SUITES[name], results)
        print(table, flush=True)
        (output / f"{name}.md").write_text(table, encoding="utf-8")
        report.write_csv(results, output / f"{name}.csv")
        report.plot(SUITES[name], results, output / f"{name}.svg")
    print(f"The tables, every figure and the plots are in {output}")


if __name__ == "__main__":
    try:
        main()
    except (Failure, OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"compare: {error}")
