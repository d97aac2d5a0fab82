"""Generates one ABI's Fortran bindings from the prototypes and constants of mpi.h."""

import argparse
import re
from pathlib import Path

import entries
import modules
from abis import BLOCKS, read_abi
from calls import read_calls

FORTRAN = Path(__file__).resolve().parent.parent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("abi", choices=BLOCKS)
    parser.add_argument("headers", type=Path, help="the folder of mpi.h")
    parser.add_argument("private", type=Path, help="where the C++ goes")
    parser.add_argument("public", type=Path, help="where mpif.h and the modules' source go")
    options = parser.parse_args()
    abi, calls = read_abi(options.headers, options.abi), read_calls(options.headers)
    by_hand = set(re.findall(r"\b(\w+)\(", (FORTRAN / "by_hand.hpp").read_text()))
    for path, text in {
        options.private / "entries.cpp": entries.write_source(calls, abi, by_hand),
        options.private / "common_blocks.hpp": entries.write_sentinels(abi),
        options.public / "mpif.h": modules.write_header(abi, calls),
        options.public / "mpi.f90": modules.write_modules(
            abi, calls, (FORTRAN / "by_hand.f90").read_text()
        ),
    }.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


if __name__ == "__main__":
    main()
