"""The description of MPI's calls: the prototypes of mpi.h, and what their C types do not say."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from pathlib import Path

HANDLES = [
    f"MPI_{kind}"
    for kind in "Comm Datatype Errhandler File Group Info Message Op Request Session Win".split()
]


class Kind(Enum):
    INTEGER = auto()
    LOGICAL = auto()
    HANDLE = auto()
    STATUS = auto()
    TEXT = auto()
    BUFFER = auto()  # of any type and shape
    ADDRESS = auto()  # that the call gives back
    PROCEDURE = auto()


LOGICALS = {"commute", "flag", "high", "periods", "remain_dims", "reorder", "weighted"}
# C has these as pointers, and Fortran as integers as wide.
WORDS = {"attribute_val", "extra_state"}
ADDRESSES = {"baseptr", "buffer_addr"}
# MPI-1 has default integers for all of those, and mpi_f08 has none of these calls.
OLD_CALLS = re.compile(
    r"MPI_(Address|Attr_\w+|Keyval_\w+|Errhandler_(create|get|set)"
    r"|Type_(extent|lb|ub|hvector|hindexed|struct))"
)
ONLY_IN_C = re.compile(r"MPI_T_\w+|\w+_(c2f|f2c|c2f08|f082c|toint|fromint|booleans)")
FROM_MAIN = re.compile(r"MPI_(Init|Init_thread|Info_create_env)")
LARGE_COUNT = {
    "WEFT_COUNT": "MPI_Count",
    "WEFT_DISPLACEMENT": "MPI_Aint",
    "WEFT_BYTES": "MPI_Count",
}
SMALL_COUNT = {"WEFT_COUNT": "int", "WEFT_DISPLACEMENT": "int", "WEFT_BYTES": "MPI_Aint"}


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: Kind
    # As C has one element.
    type: str
    # 0 for a scalar, 1 for an array, and 2 for an array of arrays.
    rank: int
    is_changed: bool


@dataclass(frozen=True)
class Call:
    name: str
    parameters: tuple[Parameter, ...]
    # In C. Where this is `int`, Fortran has a subroutine.
    result: str = "int"

    @property
    def is_old(self) -> bool:
        return OLD_CALLS.fullmatch(self.name) is not None

    @property
    def is_large(self) -> bool:
        return self.name.endswith("_c")

    @property
    def has_error_code(self) -> bool:
        return self.result == "int" and self.name not in ("MPI_Pcontrol", "MPI_F_sync_reg")

    @property
    def has_buffer(self) -> bool:
        return any(parameter.kind == Kind.BUFFER for parameter in self.parameters)

    @property
    def outlives_return(self) -> bool:
        """Whether MPI may use a buffer after the call has returned."""
        lasting = r"MPI_(Win_create|Win_attach|\w*[Aa]ttach\w*|File_\w+_begin)(_c)?"
        return (
            self.has("request") or self.has("target_rank") or bool(re.fullmatch(lasting, self.name))
        )

    def has(self, name: str) -> bool:
        return any(parameter.name == name for parameter in self.parameters)


def kind_of(c_type: str, name: str) -> Kind:
    if c_type in HANDLES:
        return Kind.HANDLE
    if c_type in ("MPI_Status", "MPI_F08_status"):
        return Kind.STATUS
    if "_function" in c_type:
        return Kind.PROCEDURE
    if c_type == "char":
        return Kind.TEXT
    if c_type == "void" and name not in WORDS:
        return Kind.ADDRESS if name in ADDRESSES else Kind.BUFFER
    return Kind.LOGICAL if name in LOGICALS else Kind.INTEGER


def parse_parameter(call: str, text: str) -> Parameter:
    match = re.fullmatch(r"(const )?(\w+)([ *]+)(\w+)((?:\[\d*\])*)", text.strip())
    if match is None:
        raise ValueError(f"cannot read the parameter '{text}' of {call}")
    const, c_type, stars, name, brackets = match.groups()
    kind = Kind.INTEGER if call.endswith("agree") and name == "flag" else kind_of(c_type, name)
    rank = brackets.count("[") + max(stars.count("*") - 1, 0)
    if name in ("array_of_statuses", "f_status") or name.endswith("weights"):
        rank = 1
    is_changed = not const and kind != Kind.PROCEDURE and bool(rank or "*" in stars)
    # C takes these by pointers that are not const, and only reads them.
    if kind == Kind.TEXT and rank or name in ("ranges", "extra_state") or call == "MPI_Cancel":
        is_changed = False
    if name == "attribute_val":
        is_changed = "get" in call
    if OLD_CALLS.fullmatch(call) and rank:
        is_changed = False
    if name in WORDS:
        c_type = "MPI_Aint"
    return Parameter(name, kind, "int" if c_type == "MPI_Fint" else c_type, rank, is_changed)


def make_call(name: str, parameters: str, result: str = "int") -> Call:
    texts = [text for text in parameters.split(",") if text.strip() not in ("void", "...")]
    if FROM_MAIN.fullmatch(name):
        texts = texts[2:]
    return Call(name, tuple(parse_parameter(name, text) for text in texts), result)


def both_counts(name: str, parameters: str) -> Iterator[Call]:
    for suffix, types in (("", SMALL_COUNT), ("_c", LARGE_COUNT)):
        yield make_call(name + suffix, re.sub(r"WEFT_\w+", lambda word: types[word[0]], parameters))


def parse_header(text: str) -> Iterator[Call]:
    text = " ".join(re.sub(r"^#(.*\\\n)*.*", "", text, flags=re.MULTILINE).split())
    for name, parameters in re.findall(r"WEFT_MPI_CALL\((\w+), \((.*?)\)\);", text):
        if not ONLY_IN_C.fullmatch(name):
            yield make_call(name, parameters)
    for result, name, parameters in re.findall(
        r"WEFT_MPI_RETURNS\((\w+), (\w+), \((.*?)\)\);", text
    ):
        if not ONLY_IN_C.fullmatch(name):
            yield make_call(name, parameters, result)
    for name, parameters in re.findall(r"WEFT_MPI_COUNTING\((\w+), \((.*?)\)\);", text):
        yield from both_counts(name, parameters)
    for name, started, parameters in re.findall(r"COLLECTIVE_CALLS\((\w+), (\w+), (.*?)\);", text):
        yield from both_counts(name, parameters)
        yield from both_counts(started, parameters + ", MPI_Request* request")
        yield from both_counts(name + "_init", parameters + ", MPI_Info info, MPI_Request* request")


def read_calls(headers: Path) -> list[Call]:
    calls = [make_call("MPI_F_sync_reg", "void* buf")]
    for path in sorted(headers.glob("weft_mpi_calls*.h")):
        calls += parse_header(path.read_text())
    # These only look at an address.
    return [
        replace(
            call, parameters=(replace(call.parameters[0], is_changed=False), *call.parameters[1:])
        )
        if call.name in ("MPI_Free_mem", "MPI_Address")
        else call
        for call in calls
    ]
