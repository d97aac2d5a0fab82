"""An installed MPI library: building the programs with it, and running them."""

import os
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from suites import Job

HERE = Path(__file__).resolve().parent
PACKAGES = {"MPICH": "mpich", "Open MPI": "openmpi", "Intel MPI": "impi_rt", "MVAPICH": "mvapich"}
# A package's wrappers name the compilers that it was built with, which need not be here.
COMPILERS = {"MPICH_CC": "gcc", "MPICH_CXX": "g++", "OMPI_CC": "gcc", "OMPI_CXX": "g++"}
TIME_LIMIT = 60

# For each case and size: microseconds, unless the case's name has a unit.
Figures = dict[tuple[str, int], float]


class Failure(Exception):
    pass


@dataclass
class Library:
    name: str
    prefix: Path
    programs: Path

    def is_intel_runtime(self) -> bool:
        """That package has neither a header nor wrappers, and must be told where its parts are."""
        return (self.prefix / "bin/impi_info").exists() and not (self.prefix / "bin/mpicc").exists()

    def environment(self) -> dict[str, str]:
        parts = {"I_MPI_ROOT": str(self.prefix), "FI_PROVIDER_PATH": str(self.prefix / "lib")}
        return os.environ | (parts if self.is_intel_runtime() else {})

    def compile(self, wrapper: str, compiler: str, arguments: list[str], program: str) -> None:
        command = [str(self.prefix / "bin" / wrapper), *arguments]
        if self.is_intel_runtime():  # Weft's header has the same binary interface
            library = str(self.prefix / "lib/libmpi.so.12")
            command = [compiler, "-I../../include/weft/mpi", *arguments, library]
        command += ["-O2", f"-Wl,-rpath,{self.prefix}/lib", "-o", str(self.programs / program)]
        subprocess.run(command, cwd=HERE, env=os.environ | COMPILERS, check=True)

    def build(self) -> None:
        self.programs.mkdir(parents=True, exist_ok=True)
        sources = sorted(source.name for source in HERE.glob("*.cpp"))
        self.compile("mpicxx", "g++", ["-std=c++20", *sources], "mpi_times")
        self.compile("mpicc", "gcc", ["only_start.c"], "only_start")

    def run(self, job: Job) -> Figures:
        launch = [
            f"{self.prefix}/bin/mpiexec",
            "-n",
            str(job.ranks),
            f"{self.programs}/{job.program}",
        ]
        begin = time.perf_counter()
        ended = subprocess.run(
            ["timeout", "--kill-after=5", str(TIME_LIMIT), *launch, *job.arguments],
            env=self.environment() | job.environment(),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
        )
        seconds = time.perf_counter() - begin
        if seconds >= TIME_LIMIT:
            raise Failure(f"{job.ranks} ranks took more than {TIME_LIMIT} s")
        if ended.returncode != 0:
            raise Failure(
                f"{job.ranks} ranks ended with {ended.returncode}: {ended.stderr.strip()}"
            )
        rows = (line.split() for line in ended.stdout.splitlines())
        figures = {(row[0], int(row[1])): float(row[2]) for row in rows if is_figure(row)}
        if job.program == "only_start":
            figures["launch_to_exit_ms", job.ranks] = 1000 * seconds
        return figures


def is_figure(words: list[str]) -> bool:
    """Libraries print notices of their own."""
    return len(words) == 3 and words[1].isdigit()


def prefix_on_path() -> Path | None:
    launcher = shutil.which("mpiexec")
    return Path(launcher).parent.parent if launcher and shutil.which("mpicxx") else None


def install(name: str, prefix: Path) -> Path:
    if not (prefix / "bin/mpiexec").exists():
        create = ["micromamba", "create", "--quiet", "--yes", "--channel", "conda-forge"]
        subprocess.run(
            [*create, "--prefix", str(prefix), PACKAGES[name]], stdout=sys.stderr, check=True
        )
    return prefix
