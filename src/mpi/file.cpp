// Opening files, and their sizes, hints, views and pointers.
#include "mpi/file.hpp"

#include <array>
#include <bit>

#include "base/integers.hpp"
#include "base/text.hpp"
#include "comm/calls/requests.hpp"
#include "io/peers.hpp"
#include "mpi/communicator.hpp"
#include "mpi/entry.hpp"
#include "mpi/group.hpp"

namespace weft::mpi {
namespace {

namespace io = impl::io;

/// Other MPI libraries pick a driver by these. Any other colon is part of the name.
constexpr std::array<std::string_view, 8> file_system_prefixes{
    "ufs:", "nfs:", "lustre:", "gpfs:", "beegfs:", "panfs:", "pvfs2:", "xfs:"};
constexpr std::array<std::string_view, 3> buffering_names{"automatic", "enable", "disable"};

std::string path_in(const char* filename) {
  const std::string_view name = not_null(filename, "filename");
  for (const std::string_view prefix : file_system_prefixes) {
    if (name.starts_with(prefix)) return std::string{name.substr(prefix.size())};
  }
  return std::string{name};
}

io::Mode mode_of(int amode) {
  const auto has = [amode](int bits) { return (amode & bits) != 0; };
  const auto refuse_if = [amode](bool is_wrong, const char* rule) {
    if (is_wrong) fail(MPI_ERR_AMODE, "amode is {:#x}, but {}", amode, rule);
  };
  constexpr int accesses = MPI_MODE_RDONLY | MPI_MODE_WRONLY | MPI_MODE_RDWR;
  refuse_if(has(~(accesses | MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_DELETE_ON_CLOSE |
                  MPI_MODE_UNIQUE_OPEN | MPI_MODE_SEQUENTIAL | MPI_MODE_APPEND)),
            "some of its bits are no mode of a file");
  refuse_if(!std::has_single_bit(static_cast<unsigned>(amode & accesses)),
            "it must have just one of MPI_MODE_RDONLY, MPI_MODE_WRONLY and MPI_MODE_RDWR");
  refuse_if(has(MPI_MODE_RDONLY) && has(MPI_MODE_CREATE | MPI_MODE_EXCL),
            "MPI_MODE_RDONLY rules out MPI_MODE_CREATE and MPI_MODE_EXCL");
  refuse_if(has(MPI_MODE_RDWR) && has(MPI_MODE_SEQUENTIAL),
            "MPI_MODE_RDWR rules out MPI_MODE_SEQUENTIAL");
  return {.reads = !has(MPI_MODE_WRONLY),
          .writes = !has(MPI_MODE_RDONLY),
          .creates = has(MPI_MODE_CREATE),
          .must_be_new = has(MPI_MODE_EXCL),
          .appends = has(MPI_MODE_APPEND),
          .deletes_on_close = has(MPI_MODE_DELETE_ON_CLOSE),
          .is_sequential = has(MPI_MODE_SEQUENTIAL),
          .is_unique = has(MPI_MODE_UNIQUE_OPEN)};
}

const Info* info_or_null(MPI_Info info) { return convert<const Info*>(info, "info"); }

/// A hint that Weft does not know, or whose value it cannot use, changes nothing.
io::Hints with_hints(io::Hints hints, const Info* info) {
  if (info == nullptr) return hints;
  const auto take_number = [&](const char* key, std::size_t& hint) {
    const auto number = impl::parse_integer<std::size_t>(info->get(key).value_or(""));
    if (number && *number != 0 && *number <= io::Hints::largest_buffer) hint = *number;
  };
  const auto take_buffering = [&](const char* key, io::Hints::Buffering& hint) {
    if (info->get("collective_buffering") == "false") hint = io::Hints::Buffering::disable;
    const auto* const found = std::ranges::find(buffering_names, info->get(key).value_or(""));
    if (found == buffering_names.end()) return;
    hint = static_cast<io::Hints::Buffering>(found - buffering_names.begin());
  };
  take_number("cb_nodes", hints.aggregators);
  take_number("cb_buffer_size", hints.buffer_size);
  take_number("striping_unit", hints.striping_unit);
  take_buffering("romio_cb_read", hints.reads);
  take_buffering("romio_cb_write", hints.writes);
  return hints;
}

Info::Entries hints_in_use(const io::File& file) {
  const io::Hints& hints = file.two_phase().hints();
  const auto name = [](io::Hints::Buffering value) {
    return std::string{buffering_names[static_cast<std::size_t>(value)]};
  };
  Info::Entries entries{{"cb_nodes", std::to_string(file.two_phase().count_aggregators())},
                        {"cb_buffer_size", std::to_string(hints.buffer_size)},
                        {"romio_cb_read", name(hints.reads)},
                        {"romio_cb_write", name(hints.writes)},
                        {"mpi_memory_alloc_kinds", memory_kinds}};
  if (hints.striping_unit != 0) {
    entries.emplace_back("striping_unit", std::to_string(hints.striping_unit));
  }
  if (file.path().size() < MPI_MAX_INFO_VAL) entries.emplace_back("filename", file.path());
  return entries;
}

io::OpenArguments open_arguments(const char* filename, int amode, const Info* info) {
  io::OpenArguments arguments{.path = path_in(filename),
                              .mode = mode_of(amode),
                              .hints = with_hints({}, info),
                              .is_nfs = std::string_view{filename}.starts_with("nfs:")};
  if (const auto permissions = info != nullptr ? info->get("file_perm") : std::nullopt) {
    arguments.permissions = impl::parse_integer<mode_t>(*permissions, 8).value_or(0666) & 0777;
  }
  return arguments;
}

Type& committed(MPI_Datatype datatype, Argument argument) {
  committed_type(datatype, argument);
  return Type::table.at(datatype, argument);
}

// The standard names no class for these. MPICH's programs expect this one.
void check_view_type(const impl::Datatype& type, const char* argument, int amode) {
  if (type.size() == 0) return;
  if (type.true_lower_bound() < 0) fail(MPI_ERR_IO, "{} has a negative displacement", argument);
  const io::Order order = io::order_of(type);
  if (order == io::Order::descending)
    fail(MPI_ERR_IO, "the displacements of {} decrease", argument);
  if (order == io::Order::overlapping && (amode & MPI_MODE_RDONLY) == 0) {
    fail(MPI_ERR_IO, "{} overlaps itself, and the file is open for writing", argument);
  }
}

void check_displacement(const File& file, MPI_Offset disp) {
  if (file.is_sequential() != (disp == MPI_DISPLACEMENT_CURRENT)) {
    fail(MPI_ERR_ARG,
         "disp must be MPI_DISPLACEMENT_CURRENT if the file has MPI_MODE_SEQUENTIAL, "
         "and only then");
  }
  if (!file.is_sequential()) not_negative(disp, "disp", MPI_ERR_ARG);
}

/// The position of `offset` etypes from where `whence` says.
io::Offset sought(File& file, io::Offset current, MPI_Offset offset, int whence) {
  const TypedView& view = file.view;
  MPI_Offset from = 0;
  if (whence == MPI_SEEK_CUR) from = view.offset_of(current);
  if (whence == MPI_SEEK_END) {
    const io::Offset size = file.core.size();
    from = view.offset_of(view.bytes.bytes_before(size, 0, size) + view.etype_size - 1);
  }
  if (__builtin_add_overflow(from, offset, &offset)) fail(Errc::argument, "offset is too large");
  return view.position_of(offset);
}

void check_seek(const File& file, int whence) {
  file.require_random_access();
  if (whence != MPI_SEEK_SET && whence != MPI_SEEK_CUR && whence != MPI_SEEK_END) {
    fail(MPI_ERR_ARG, "whence is {}, which is none of the MPI_SEEK_ values", whence);
  }
}

std::exception_ptr refusal_of_size(const File& file, MPI_Offset size) {
  return io::attempt([&] {
    file.require_random_access();
    not_negative(size, "size", MPI_ERR_ARG);
  });
}

}  // namespace

TypedView::TypedView(MPI_Offset disp, Type& given_etype, Type& given_filetype,
                     const Representation& given_representation)
    : displacement{disp},
      etype{&given_etype, &given_etype.data()},
      filetype{&given_filetype, &given_filetype.data()},
      representation{&given_representation},
      etype_size{std::max<std::size_t>(representation->in_file(given_etype)->size(), 1)},
      bytes{static_cast<io::Offset>(disp), *representation->in_file(given_filetype)} {}

io::Offset TypedView::position_of(MPI_Offset offset) const {
  std::int64_t position = 0;
  if (offset < 0 || __builtin_mul_overflow(offset, etype_size, &position)) {
    fail(Errc::argument, "offset is {}, which lies outside any file", offset);
  }
  return position;
}

MPI_Offset TypedView::byte_offset_of(io::Offset position) const {
  return bytes.is_empty() ? displacement : static_cast<MPI_Offset>(bytes.offset_of(position));
}

const std::shared_ptr<FileOrNull>& FileOrNull::default_target() {
  static const auto& target = *[] {
    auto* const made = new std::shared_ptr{std::make_shared<FileOrNull>()};
    (*made)->set_errhandler(MPI_ERRORS_RETURN);
    return made;
  }();
  return target;
}

FileOrNull* FileOrNull::Table::find(MPI_File handle) { return File::table.find(handle); }

FileOrNull& FileOrNull::Table::at(MPI_File handle, Argument argument) {
  return handle == MPI_FILE_NULL ? *default_target() : File::table.at(handle, argument);
}

File::File(impl::Communicator& parent, const io::OpenArguments& arguments,
           const std::exception_ptr& refusal, int mode)
    : core{parent, arguments, refusal},
      amode{mode},
      view{0, committed(MPI_BYTE, "etype"), committed(MPI_BYTE, "filetype"),
           Representation::named("native")},
      position{core.first_position()},
      session{Comm::of(parent)->session} {
  inherit_errhandler(*default_target());
}

MPI_File File::adopt(const std::shared_ptr<File>& file) {
  Comm::serve(file->core.communicator(), file);
  MPI_File handle = table.add(file);
  file->handle_ = abi::any_handle(handle);
  return handle;
}

void File::require_random_access() const {
  if (is_sequential()) {
    fail(MPI_ERR_UNSUPPORTED_OPERATION, "{} was opened with MPI_MODE_SEQUENTIAL", core.path());
  }
}

WEFT_MPI(MPI_File_open, MPI_Comm comm, const char* filename, int amode, MPI_Info info,
         MPI_File* file) {
  raising_on(File::default_target(), [&] {
    impl::Communicator& parent = Comm::table.at(comm, "comm").require_intra();
    io::OpenArguments arguments;
    const std::exception_ptr refusal = io::attempt([&] {
      *not_null(file, "file") = MPI_FILE_NULL;
      arguments = open_arguments(filename, amode, info_or_null(info));
    });
    *file = File::adopt(std::make_shared<File>(parent, arguments, refusal, amode));
  });
}

WEFT_MPI(MPI_File_close, MPI_File* file) {
  std::shared_ptr<File> closing;
  raising_on(File::default_target(),
             [&] { closing = File::table.remove(*not_null(file, "file"), "file"); });
  *file = MPI_FILE_NULL;
  if (closing->split.request != nullptr) impl::abandon(*closing->split.request);
  raising_on(closing, [&] { closing->core.close(); });
}

WEFT_MPI(MPI_File_delete, const char* filename, MPI_Info info) {
  raising_on(File::default_target(), [&] {
    info_or_null(info);
    io::remove_file(path_in(filename));
  });
}

WEFT_MPI(MPI_File_set_size, File& file, MPI_Offset size) {
  file.core.resize(size, refusal_of_size(file, size));
}

WEFT_MPI(MPI_File_preallocate, File& file, MPI_Offset size) {
  file.core.preallocate(size, refusal_of_size(file, size));
}

WEFT_MPI(MPI_File_get_size, File& file, MPI_Offset& size) {
  size = static_cast<MPI_Offset>(file.core.size());
}

WEFT_MPI(MPI_File_sync, File& file) { file.core.sync(); }

WEFT_MPI(MPI_File_get_group, File& file, MPI_Group& group) {
  group = create_group(file.core.communicator().group(), file.session);
}

WEFT_MPI(MPI_File_get_amode, File& file, int& amode) { amode = file.amode; }

WEFT_MPI(MPI_File_set_atomicity, File& file, int flag) { file.core.set_atomic(flag != 0); }

WEFT_MPI(MPI_File_get_atomicity, File& file, int& flag) { flag = file.core.is_atomic(); }

WEFT_MPI(MPI_File_set_info, File& file, MPI_Info info) {
  io::Hints hints = file.core.two_phase().hints();
  const std::exception_ptr refusal =
      io::attempt([&] { hints = with_hints(hints, info_or_null(info)); });
  file.core.set_hints(hints);
  if (refusal) std::rethrow_exception(refusal);
}

WEFT_MPI(MPI_File_get_info, File& file, MPI_Info& info) {
  info = create_info(hints_in_use(file.core));
}

WEFT_MPI(MPI_File_set_view, File& file, MPI_Offset disp, MPI_Datatype etype, MPI_Datatype filetype,
         const char* datarep, MPI_Info info) {
  TypedView view = file.view;
  io::Hints hints = file.core.two_phase().hints();
  std::size_t fingerprint = 0;
  const std::exception_ptr refusal = io::attempt([&] {
    check_displacement(file, disp);
    const Representation& representation = Representation::named(not_null(datarep, "datarep"));
    view = {file.is_sequential() ? 0 : disp, committed(etype, "etype"),
            committed(filetype, "filetype"), representation};
    check_view_type(*representation.in_file(*view.etype.type), "etype", file.amode);
    const auto in_file = representation.in_file(*view.filetype.type);
    check_view_type(*in_file, "filetype", file.amode);
    if (in_file->size() % view.etype_size != 0) {
      fail(MPI_ERR_TYPE, "filetype has {} bytes, which are no whole number of etypes of {}",
           in_file->size(), view.etype_size);
    }
    hints = with_hints(hints, info_or_null(info));
    fingerprint = std::hash<std::string>{}(representation.name);
  });
  const io::Offset shared = file.core.move_shared_pointer(
      [](io::Offset) { return 0; }, refusal, static_cast<std::int64_t>(fingerprint), "datarep");
  if (file.is_sequential()) {
    view = {file.view.byte_offset_of(shared), *view.etype.type, *view.filetype.type,
            *view.representation};
  }
  file.view = std::move(view);
  file.position = 0;
  file.core.set_hints(hints);
}

WEFT_MPI(MPI_File_get_view, File& file, MPI_Offset& disp, MPI_Datatype& etype,
         MPI_Datatype& filetype, char* datarep) {
  write_text(file.view.representation->name, datarep, MPI_MAX_DATAREP_STRING, "datarep");
  disp = file.view.displacement;
  etype = file.view.etype.type->copy_handle();
  filetype = file.view.filetype.type->copy_handle();
}

WEFT_MPI_COUNTED(MPI_File_get_type_extent, File& file, const Type& datatype, Offset& extent) {
  extent = file.view.representation->in_file(datatype)->extent();
}

WEFT_MPI(MPI_File_seek, File& file, MPI_Offset offset, int whence) {
  check_seek(file, whence);
  file.position = sought(file, file.position, offset, whence);
}

WEFT_MPI(MPI_File_seek_shared, File& file, MPI_Offset offset, int whence) {
  // Ranks of other ABIs have other numbers for it.
  const int origin = whence == MPI_SEEK_SET ? 0 : whence == MPI_SEEK_CUR ? 1 : 2;
  file.core.move_shared_pointer(
      [&](io::Offset current) { return sought(file, current, offset, whence); },
      io::attempt([&] { check_seek(file, whence); }),
      static_cast<std::int64_t>(impl::scramble(offset) + origin), "offset and whence");
}

WEFT_MPI(MPI_File_get_position, File& file, MPI_Offset& offset) {
  file.require_random_access();
  offset = file.view.offset_of(file.position);
}

WEFT_MPI(MPI_File_get_position_shared, File& file, MPI_Offset& offset) {
  offset = file.view.offset_of(file.core.advance_shared_pointer(0));
}

WEFT_MPI(MPI_File_get_byte_offset, File& file, MPI_Offset offset, MPI_Offset& disp) {
  disp = file.view.byte_offset_of(file.view.position_of(offset));
}

}  // namespace weft::mpi
