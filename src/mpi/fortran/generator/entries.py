"""Writes the C++ functions that Fortran calls. Each converts its arguments and calls MPI's own."""

import re
from collections.abc import Iterator

from abis import Abi
from calls import Call, Kind, Parameter

# The handle that these take by pointer is read as well as written.
READS_HANDLE = re.compile(
    r"MPI_(\w+_(free|commit|close|disconnect|finalize)|(Wait|Test|Start)(all|any|some)?|Cancel)"
)
COLLECTIVE = re.compile(r"gather|scatter|alltoall|reduce|scan", re.IGNORECASE)
ONLY_ADDRESS = re.compile(
    r"MPI_(Get_address|Free_mem|Win_detach|F_sync_reg|File_\w+_end|Fetch_and_op|Compare_and_swap)"
)


def length_of(call: Call, parameter: Parameter) -> str:
    """Of an array of handles or statuses."""
    if parameter.name in ("sendtypes", "recvtypes"):
        if "eighbor" in call.name:
            return f"count_{parameter.name[:4]}_neighbours(comm)"
        return f"count_peers(comm, {parameter.name[:4]}buf)"
    return next(f"*{name}" for name in ("count", "incount", "max_datatypes") if call.has(name))


def convert_handle(call: Call, parameter: Parameter) -> str:
    name, handle = parameter.name, parameter.type
    if parameter.rank:
        adapter = "handles_out" if name == "array_of_datatypes" else "handles"
        return f"{adapter}<{handle}>({name}, [&] {{ return {length_of(call, parameter)}; }})"
    if READS_HANDLE.fullmatch(call.name) or (name == "message" and "recv" in call.name):
        return f"handle_in_out<{handle}>({name})"
    return f"handle_out<{handle}>({name})" if parameter.is_changed else f"handle<{handle}>({name})"


def convert_integer(call: Call, parameter: Parameter) -> str:
    name = parameter.name
    if name.endswith("weights"):
        return f"weights_at({name})"
    if name == "array_of_indices":
        return "Indices{array_of_indices, outcount}"
    if name == "index" and call.has("array_of_requests"):
        return "Indices{index}"
    if call.is_old and parameter.type == "MPI_Aint" and name != "attribute_val":
        if parameter.rank:
            return f"widened({name}, *count).data()"
        if parameter.is_changed:
            return f"Narrowed{{{name}}}"
    # A generalised request's callbacks get the very variable.
    is_pointer = parameter.rank or parameter.is_changed or call.name == "MPI_Grequest_start"
    return name if is_pointer else f"*{name}"


def convert(call: Call, parameter: Parameter) -> str:
    name = parameter.name
    if parameter.kind == Kind.HANDLE:
        return convert_handle(call, parameter)
    if parameter.kind == Kind.STATUS and parameter.rank == 0:
        return f"one_status({name})"
    if parameter.kind == Kind.STATUS:
        return f"statuses({name}, {length_of(call, parameter)})"
    if parameter.kind == Kind.TEXT:
        adapter = "Texts" if parameter.rank else "TextOut" if parameter.is_changed else "Text"
        # MPI says that an info's keys and values lose their leading blanks too.
        is_trimmed = adapter == "Text" and name in ("key", "value", "command")
        return f"{adapter}{{{name}, {name}_length{', Text::Trim::both_ends' * is_trimmed}}}"
    if parameter.kind == Kind.BUFFER:
        return f"buffer_at({name})"
    if parameter.kind in (Kind.ADDRESS, Kind.PROCEDURE):
        return name
    return convert_integer(call, parameter)


def declare(call: Call, parameter: Parameter) -> str:
    if parameter.kind in (Kind.BUFFER, Kind.ADDRESS):
        return f"void* {parameter.name}"
    if parameter.kind == Kind.PROCEDURE:
        return f"Procedure* {parameter.name}"
    if parameter.name == "ranges":
        return "int ranges[][3]"
    element = "char" if parameter.kind == Kind.TEXT else "int"
    if parameter.kind == Kind.INTEGER and not call.is_old:
        element = parameter.type
    # C's prototypes for the old calls and for MPI_Cancel lack the const.
    is_const = not (
        parameter.is_changed or call.is_old or call.name in ("MPI_Cancel", "MPI_Grequest_start")
    )
    return f"{'const ' * is_const}{element}* {parameter.name}"


def lengths_of(call: Call) -> list[str]:
    return [
        f"{parameter.name}_length" for parameter in call.parameters if parameter.kind == Kind.TEXT
    ]


def converter_of(call: Call) -> str:
    return f"convert_{call.name}"


def write_converter(call: Call, by_hand: set[str]) -> str:
    own_name = call.name.removeprefix("MPI_").lower()
    function = own_name if own_name in by_hand else f"P{call.name}"
    parameters = ["const void* site"]
    parameters += [declare(call, parameter) for parameter in call.parameters]
    parameters += [f"int {length}" for length in lengths_of(call)]
    arguments = [convert(call, parameter) for parameter in call.parameters]
    return (
        "[[gnu::always_inline]] "
        f"static inline auto {converter_of(call)}({', '.join(parameters)}) {{\n"
        f"  return call_from({', '.join(['site', function, *arguments])});\n}}\n"
    )


def export(call: Call, name: str, parameters: list[str], body: str, aliases: list[str]) -> str:
    result = "void" if call.result == "int" else call.result
    lines = [f'extern "C" WEFT_EXPORT {result} {name}({", ".join(parameters)}) {{\n{body}}}']
    lines += [f"WEFT_ALSO_NAMED({name}, {alias});" for alias in aliases]
    return "\n".join(lines) + "\n"


def finish(call: Call, expression: str) -> str:
    if call.has_error_code:
        return f"  give(ierror, {expression});\n"
    return f"  {'return ' * (call.result != 'int')}{expression};\n"


def write_entry(call: Call, names: list[str], gives_address: bool) -> str:
    """`names` lack the p of the profiling interface, unless they start with ompi."""
    parameters = [declare(call, parameter) for parameter in call.parameters]
    parameters += ["int* ierror"] * call.has_error_code
    parameters += [f"int {length}" for length in lengths_of(call)]
    arguments = [parameter.name for parameter in call.parameters] + lengths_of(call)
    body = finish(call, f"{converter_of(call)}({', '.join(['WEFT_SITE', *arguments])})")
    if call.has("buffer_addr") and not gives_address:
        body = (
            "  void* unwanted = nullptr;\n  buffer_addr = static_cast<void*>(&unwanted);\n" + body
        )
    aliases = names + [f"p{name}" for name in names[1:] if not name.startswith("ompi")]
    return export(call, f"p{names[0]}", parameters, body, aliases)


def write_entries(call: Call, abi: Abi) -> Iterator[str]:
    stem = call.name.lower()
    old = [] if call.is_large else [f"{stem}_"]
    if call.has("baseptr") and old:
        old.append(f"{stem}_cptr_")
    if abi.name == "open_mpi" and old:
        # Open MPI's own mpi_f08 calls these. In 4.1 the persistent collectives are an extension.
        old.append(f"o{stem}_f")
        if (
            stem.endswith("_init")
            and call.has("info")
            and call.has("request")
            and not call.has("partitions")
        ):
            old += [f"mpix{stem[3:]}_", f"ompix{stem[3:]}_f"]
    new = [] if call.is_old or call.has_buffer else [f"{stem}_f08_"]
    if call.has("buffer_addr"):
        yield from (write_entry(call, names, names is new) for names in (old, new) if names)
    elif old or new:
        yield write_entry(call, old + new, True)


def take_section(call: Call, index: int) -> str:
    """An array section becomes a datatype where it has one to itself, and else is copied."""
    buffer, *later = call.parameters[index:]
    use = "Use::written" if buffer.is_changed else "Use::read"
    if ONLY_ADDRESS.fullmatch(call.name):
        return f"{buffer.name}->base_addr"
    has_own_type = (
        len(later) >= 2 and later[0].name.endswith("count") and later[1].type == "MPI_Datatype"
    )
    if has_own_type and not COLLECTIVE.search(call.name):
        return f"sections.describe(*{buffer.name}, {use}, {later[0].name}, {later[1].name})"
    return f"sections.stage(*{buffer.name}, {use})"


def write_section_entry(call: Call) -> str:
    parameters, arguments, lengths = [], [], []
    can_copy = not call.outlives_return or (call.has("request") and not call.has("partitions"))
    body = f'  Sections sections{{"{call.name}", {str(can_copy).lower()}}};\n'
    for index, parameter in enumerate(call.parameters):
        name = parameter.name
        is_described = parameter.kind in (Kind.BUFFER, Kind.TEXT)
        parameters.append(
            f"const CFI_cdesc_t* {name}" if is_described else declare(call, parameter)
        )
        if parameter.kind == Kind.BUFFER:
            body += f"  void* const {name}_address = {take_section(call, index)};\n"
            name += "_address"
        if parameter.kind == Kind.TEXT:
            lengths.append(f"static_cast<int>({name}->elem_len)")
            name = f"static_cast<const char*>({name}->base_addr)"
        arguments.append(name)
    work = f"{converter_of(call)}({', '.join(['site', *arguments, *lengths])})"
    request = ", request" * call.has("request")
    body += "  const void* const site = WEFT_SITE;\n"
    body += finish(call, f"sections.run([&] {{ return {work}; }}{request})")
    parameters += ["int* ierror"] * call.has_error_code
    return export(call, f"P{call.name}_f08ts", parameters, body, [f"{call.name}_f08ts"])


def write_sentinels(abi: Abi) -> str:
    lines = []
    for block, names in abi.blocks.items():
        members = " ".join(
            f"sentinel::{name.title().replace('_', '')} {name.lower()};" for name in names
        )
        lines.append(f"struct Block_{block} {{ {members} }};")
        lines.append(f'extern "C" WEFT_EXPORT Block_{block} {block}_;')
        lines += [
            f"inline auto& {name.lower()}() {{ return {block}_.{name.lower()}; }}" for name in names
        ]
    blocks = " ".join(f"BLOCK({block})" for block in abi.blocks)
    return "\n".join([*lines, f"#define WEFT_COMMON_BLOCKS(BLOCK) {blocks}\n"])


def write_source(calls: list[Call], abi: Abi, by_hand: set[str]) -> str:
    parts = ['#include "mpi/fortran/entry.hpp"\n', "namespace weft::mpi::fortran {\n"]
    for call in calls:
        parts += [write_converter(call, by_hand), *write_entries(call, abi)]
    parts.append("#ifdef WEFT_FORTRAN_DESCRIPTORS")
    parts += [write_section_entry(call) for call in calls if call.has_buffer and not call.is_old]
    return "\n".join([*parts, "#endif\n}\n"])
