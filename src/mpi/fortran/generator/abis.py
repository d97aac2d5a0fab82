"""What each binary interface fixes for Fortran: constants, and the common blocks of sentinels."""

import re
from dataclasses import dataclass
from pathlib import Path

from calls import HANDLES

MPICH_BLOCKS = {
    "mpipriv1": ["BOTTOM", "IN_PLACE", "STATUS_IGNORE"],
    "mpipriv2": ["STATUSES_IGNORE", "ERRCODES_IGNORE"],
    "mpiprivc": ["ARGVS_NULL", "ARGV_NULL"],
    "mpifcmb5": ["UNWEIGHTED"],
    "mpifcmb9": ["WEIGHTS_EMPTY"],
    "mpifcmba": ["BUFFER_AUTOMATIC"],
}
SENTINELS = [name for block in MPICH_BLOCKS.values() for name in block]
# The standard ABI leaves them open.
BLOCKS = {
    "mpich": MPICH_BLOCKS,
    "standard": MPICH_BLOCKS,
    "open_mpi": {f"mpi_fortran_{name.lower()}": [name] for name in SENTINELS},
}


@dataclass(frozen=True)
class Constant:
    name: str
    value: int
    # As in C.
    type: str = "int"


@dataclass(frozen=True)
class Abi:
    name: str
    constants: list[Constant]
    blocks: dict[str, list[str]]

    def value_of(self, name: str) -> int:
        return next(constant.value for constant in self.constants if constant.name == name)


def parse_constant(name: str, text: str) -> Constant | None:
    """Nothing for what is no number in Fortran."""
    if match := re.fullmatch(r"WEFT_OMPI_OBJECT\((\w+), \w+, (\d+)\)", text):
        return Constant(name, int(match[2]), match[1])
    match = re.fullmatch(r"\(*(?:(MPI_\w+)\))?\(?(-?\d\w*)\)*", text)
    if match is None or match[1] not in (None, "MPI_Offset", *HANDLES):
        return None
    value = int(match[2], 0)
    if name.startswith("MPI_MAX_"):
        value -= 1  # a string has no terminator
    return Constant(name, value - (1 << 32) if value >= 1 << 31 else value, match[1] or "int")


def read_abi(headers: Path, name: str) -> Abi:
    text = (headers / f"weft_mpi_abi_{name}.h").read_text().replace("\\\n", "")
    text = re.sub(r"/\*.*?\*/", "", text, flags=re.DOTALL)
    known: dict[str, Constant] = {}
    for macro, value in re.findall(r"^#define (MPIX?_\w+) +(.*?) *$", text, flags=re.MULTILINE):
        if value in known:
            known[macro] = Constant(macro, known[value].value, known[value].type)
        elif (constant := parse_constant(macro, value)) and not macro.startswith("MPI_T_"):
            known[macro] = constant
    constants = [constant for constant in known.values() if not constant.name.startswith("MPI_F_")]
    constants.append(Constant("MPI_STATUS_SIZE", known["MPI_F_STATUS_SIZE"].value))
    for field in ("SOURCE", "TAG", "ERROR"):
        constants.append(Constant(f"MPI_{field}", known[f"MPI_F_{field}"].value + 1))
    for kind, size in (("INTEGER", 4), ("ADDRESS", 8), ("OFFSET", 8), ("COUNT", 8)):
        constants.append(Constant(f"MPI_{kind}_KIND", size))
    return Abi(name, constants, BLOCKS[name])
