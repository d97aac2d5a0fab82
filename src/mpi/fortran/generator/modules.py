"""Writes mpif.h, and the modules mpi and mpi_f08. Their procedures are the entries in C++."""

from collections import defaultdict
from collections.abc import Iterator

from abis import SENTINELS, Abi, Constant
from calls import HANDLES, Call, Kind, Parameter

KINDS = {
    "MPI_Aint": "MPI_ADDRESS_KIND",
    "MPI_Offset": "MPI_OFFSET_KIND",
    "MPI_Count": "MPI_COUNT_KIND",
}
# For gfortran, Intel's compilers, and Flang with its kin.
UNCHECKED = [
    "!GCC$ ATTRIBUTES NO_ARG_CHECK :: {}",
    "!DEC$ ATTRIBUTES NO_ARG_CHECK :: {}",
    "!DIR$ IGNORE_TKR {}",
]
CALLBACKS = {
    f"MPI_{owner.upper()}_{name}_FN": f"MPI_{owner}_{purpose}_attr_function"
    for owner in ("Comm", "Type", "Win")
    for name, purpose in (("DUP", "copy"), ("NULL_COPY", "copy"), ("NULL_DELETE", "delete"))
} | {"MPI_CONVERSION_FN_NULL": "MPI_Datarep_conversion_function"}
OLD_CALLBACKS = ["MPI_DUP_FN", "MPI_NULL_COPY_FN", "MPI_NULL_DELETE_FN"]


def integer(c_type: str) -> str:
    return f"integer({KINDS.get(c_type, 'MPI_INTEGER_KIND')})"


def result_of(call: Call) -> str:
    return "double precision" if call.result == "double" else integer(call.result)


def type_of(parameter: Parameter, is_f08: bool) -> str:
    if parameter.kind == Kind.TEXT:
        return "character(*)"
    if parameter.kind == Kind.LOGICAL:
        return "logical(MPI_INTEGER_KIND)"
    if parameter.kind == Kind.ADDRESS:
        return "type(c_ptr)" if is_f08 else integer("MPI_Aint")
    if parameter.kind == Kind.PROCEDURE:
        return f"procedure({parameter.type})" if is_f08 else "external"
    if parameter.kind == Kind.STATUS and (is_f08 or parameter.type == "MPI_F08_status"):
        return "type(MPI_Status)"
    if parameter.kind == Kind.HANDLE and is_f08:
        return f"type({parameter.type})"
    return integer(parameter.type)


def shape_of(parameter: Parameter, element: str) -> str:
    sizes = ["*"] * min(parameter.rank, 1)
    if parameter.rank == 2:
        sizes.insert(0, "3" if parameter.name == "ranges" else "count")
    if parameter.kind == Kind.STATUS and element.startswith("integer"):
        sizes.insert(0, "MPI_STATUS_SIZE")
    return f"({', '.join(sizes)})" if sizes else ""


def declare_dummy(call: Call, parameter: Parameter, is_f08: bool) -> Iterator[str]:
    """What a call writes has no intent, since it may also be read, or be a sentinel."""
    name = parameter.name
    intent = "" if parameter.is_changed or parameter.kind == Kind.PROCEDURE else ", intent(in)"
    if parameter.kind == Kind.BUFFER and is_f08:
        yield f"type(*), dimension(..){intent}{', asynchronous' * call.outlives_return} :: {name}"
    elif parameter.kind == Kind.BUFFER or (name == "buffer_addr" and not is_f08):
        yield from (directive.format(name) for directive in UNCHECKED)
        yield f"type(*), dimension(*){intent} :: {name}"
    else:
        element = type_of(parameter, is_f08)
        yield f"{element}{intent} :: {name}{shape_of(parameter, element)}"


def write_procedure(call: Call, name: str, is_f08: bool) -> list[str]:
    dummies = [parameter.name for parameter in call.parameters] + ["ierror"] * call.has_error_code
    word = "subroutine" if call.result == "int" else "function"
    binding = f' &\nbind(c, name="{name}")' if is_f08 and call.has_buffer else ""
    lines = [f"{word} {name}(" + ", &\n".join(dummies) + f"){binding}", "import"]
    for parameter in call.parameters:
        lines += declare_dummy(call, parameter, is_f08)
    if call.has_error_code:
        lines.append(f"{integer('int')}{', optional' * is_f08}, intent(out) :: ierror")
    if word == "function":
        lines.append(f"{result_of(call)} :: {name}")
    return [*lines, f"end {word}"]


def write_interfaces(calls: list[Call]) -> Iterator[str]:
    for call in calls:
        if call.is_old or call.is_large:
            continue
        for name in (call.name, f"P{call.name}"):
            procedure = write_procedure(call, name, False)
            if not call.has("baseptr"):
                yield from ["interface", *procedure, "end interface"]
                continue
            twin = write_procedure(call, f"{name}_cptr", False)
            twin = [
                "type(c_ptr) :: baseptr" if line.endswith(":: baseptr") else line for line in twin
            ]
            yield from [f"interface {name}", *procedure, *twin, "end interface"]


def generic_name_of(call: Call) -> str:
    """Fortran cannot tell calls apart by the callbacks that they take."""
    takes_callback = any(parameter.kind == Kind.PROCEDURE for parameter in call.parameters)
    return call.name if takes_callback else call.name.removesuffix("_c")


def write_f08_interfaces(calls: list[Call]) -> Iterator[str]:
    # A large-count form is left out where its types are no wider.
    generics: dict[str, dict[tuple[bool, ...], Call]] = defaultdict(dict)
    for call in calls:
        if not call.is_old:
            widths = tuple(parameter.type in KINDS for parameter in call.parameters)
            generics[generic_name_of(call)].setdefault(widths, call)
    for generic, forms in generics.items():
        for prefix in ("", "P"):
            yield f"interface {prefix}{generic}"
            for call in forms.values():
                yield from write_procedure(
                    call, f"{prefix}{call.name}_f08{'ts' * call.has_buffer}", True
                )
            yield "end interface"


def write_constant(constant: Constant, is_f08: bool) -> list[str]:
    name, value = constant.name, str(constant.value)
    if constant.type in HANDLES and is_f08:
        return [f"type({constant.type}), parameter :: {name} = {constant.type}({value})"]
    return [f"integer{'(8)' * (constant.type in KINDS)} {name}", f"parameter ({name}={value})"]


def write_sentinels(abi: Abi, is_f08: bool) -> Iterator[str]:
    shapes = dict.fromkeys(("ERRCODES_IGNORE", "UNWEIGHTED", "WEIGHTS_EMPTY", "ARGV_NULL"), "(1)")
    shapes["ARGVS_NULL"] = "(1,1)"
    shapes["STATUS_IGNORE"] = "" if is_f08 else "(MPI_STATUS_SIZE)"
    shapes["STATUSES_IGNORE"] = "(1)" if is_f08 else "(MPI_STATUS_SIZE,1)"
    for name in SENTINELS:
        element = (
            "character"
            if "ARGV" in name
            else "type(MPI_Status)"
            if is_f08 and "STATUS" in name
            else "integer(4)"
        )
        yield f"{element} MPI_{name}{shapes.get(name, '')}"
    for block, names in abi.blocks.items():
        yield from (f"common /{block}/ MPI_{name}" for name in names)
        yield f"save /{block}/"


def write_declarations(abi: Abi, is_f08: bool) -> Iterator[str]:
    for constant in abi.constants:
        yield from write_constant(constant, is_f08)
    for name in ("MPI_SUBARRAYS_SUPPORTED", "MPI_ASYNC_PROTECTS_NONBLOCKING"):
        yield from (f"logical {name}", f"parameter ({name}=.{str(is_f08).lower()}.)")
    yield from write_sentinels(abi, is_f08)
    if not is_f08:
        yield from (f"external {name}" for name in [*CALLBACKS, *OLD_CALLBACKS])


def write_header(abi: Abi, calls: list[Call]) -> str:
    """It suits both source forms."""
    lines = list(write_declarations(abi, False))
    for call in calls:
        for name in (call.name, f"P{call.name}") if call.result != "int" else ():
            lines += [f"external {name}", f"{result_of(call)} {name}"]
    return "! Weft's constants for MPI. This file is generated.\n" + "".join(
        f"      {line}\n" for line in lines
    )


def write_types(abi: Abi) -> Iterator[str]:
    yield from ["module weft_mpi_types", "implicit none"]
    for handle in HANDLES:
        yield from [f"type, bind(c) :: {handle}", "integer(4) :: MPI_VAL", "end type"]
    fields = {abi.value_of(name): name for name in ("MPI_SOURCE", "MPI_TAG", "MPI_ERROR")}
    yield "type, bind(c) :: MPI_Status"
    for place in range(1, abi.value_of("MPI_STATUS_SIZE") + 1):
        yield f"integer(4) :: {fields.get(place, f'weft_hidden_{place}')}"
    yield "end type"
    comparisons = [
        (f"{handle}_{word}", handle, sign)
        for handle in HANDLES
        for word, sign in (("eq", "=="), ("ne", "/="))
    ]
    for name, _, sign in comparisons:
        yield from [
            f"interface operator({sign})",
            f"module procedure {name}",
            "end interface",
            f"private :: {name}",
        ]
    yield "contains"
    for name, handle, sign in comparisons:
        yield from [
            f"elemental logical function {name}(one, other)",
            f"type({handle}), intent(in) :: one, other",
        ]
        yield from [f"{name} = one%MPI_VAL {sign} other%MPI_VAL", "end function"]
    yield "end module"


def write_modules(abi: Abi, calls: list[Call], by_hand: str) -> str:
    """`by_hand` has the modules weft_mpi_sizeof and weft_mpi_callbacks."""
    lines = [*write_types(abi), by_hand]
    for name, is_f08 in (("mpi", False), ("mpi_f08", True)):
        lines += [
            f"module {name}",
            "use, intrinsic :: iso_c_binding, only: c_ptr",
            "use weft_mpi_types",
            "use weft_mpi_sizeof",
        ]
        lines += ["use weft_mpi_callbacks"] * is_f08
        lines += ["implicit none", "private :: c_ptr", *write_declarations(abi, is_f08)]
        if is_f08:
            lines += [
                f"procedure({interface}) :: {callback}" for callback, interface in CALLBACKS.items()
            ]
            lines.append("procedure(MPI_Datarep_conversion_function_c) :: MPI_CONVERSION_FN_NULL_C")
        lines += [
            *(write_f08_interfaces(calls) if is_f08 else write_interfaces(calls)),
            "end module",
        ]
    return "! Weft's modules for MPI. This file is generated.\n" + "\n".join(lines) + "\n"
