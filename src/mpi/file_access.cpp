// Reading and writing files, in every form.
#include "comm/calls/requests.hpp"
#include "mpi/buffer.hpp"
#include "mpi/entry.hpp"
#include "mpi/file.hpp"
#include "mpi/request.hpp"

namespace weft::mpi {
namespace {

using impl::io::Direction;
using impl::io::Scope;

/// What says where an access begins.
enum class Pointer : std::uint8_t { explicit_offset, individual, shared };

struct FileCall {
  File& file;
  Direction direction;
  Scope scope;
  Pointer pointer;
  MPI_Offset offset;
  const void* buf;
  MPI_Count count;
  MPI_Datatype datatype;
};

void describe_data(const FileCall& call, impl::io::Access& access) {
  const TypedView& view = call.file.view;
  access.view = view.bytes;
  access.memory = view_of(call.buf, call.count, call.datatype);
  if (access.memory.size == 0) return;
  access.conversion = view.representation->conversion(
      call.direction, call.buf, Type::table.at(call.datatype, "datatype"), access.memory);
  if (access.bytes_in_file() % view.etype_size != 0) {
    fail(MPI_ERR_TYPE, "the data has {} bytes, which are no whole number of etypes of {}",
         access.bytes_in_file(), view.etype_size);
  }
}

/// Moves the file pointer past the access, once nothing else is wrong with that.
impl::io::Access prepare_access(const FileCall& call, impl::Caller caller) {
  File& file = call.file;
  impl::io::Access prepared =
      file.core.prepare(call.direction, call.scope, caller, [&](impl::io::Access& access) {
        if (call.pointer != Pointer::shared) file.require_random_access();
        if (call.pointer == Pointer::individual) access.position = file.position;
        if (call.pointer == Pointer::explicit_offset) {
          access.position = file.view.position_of(call.offset);
        }
        describe_data(call, access);
      });
  const std::size_t bytes = prepared.bytes_in_file();
  if (call.pointer == Pointer::individual) prepared.position = file.position.fetch_add(bytes);
  if (call.pointer == Pointer::shared && call.scope == Scope::independent) {
    prepared.position = file.core.advance_shared_pointer(bytes);
  }
  return prepared;
}

[[gnu::noinline]] void run_access(const FileCall& call, StatusOut status) {
  status.fill([&](Status& found) {
    found.bytes = call.file.core.run(prepare_access(call, impl::Caller::waits));
  });
}

[[gnu::noinline]] impl::Request* start_access(const FileCall& call) {
  return call.file.core.start(prepare_access(call, impl::Caller::may_leave));
}

[[gnu::noinline]] void begin_split(const FileCall& call) {
  if (call.file.split.request != nullptr) {
    fail(MPI_ERR_IO, "a split collective on {} has begun and not ended", call.file.core.path());
  }
  call.file.split = {start_access(call), call.direction};
}

[[gnu::noinline]] void end_split(File& file, Direction direction, StatusOut status) {
  if (file.split.request == nullptr || file.split.direction != direction) {
    fail(MPI_ERR_IO, "no such split collective has begun on {}", file.core.path());
  }
  impl::wait(*file.split.request);
  impl::Request& request = *std::exchange(file.split.request, nullptr);
  status.fill([&](Status& found) { impl::finish(request, found); });
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parts of declarations
#define WEFT_AT_POINTER File &file, const void *buf, MPI_Count count, MPI_Datatype datatype
#define WEFT_AT_OFFSET \
  File &file, MPI_Offset offset, const void *buf, MPI_Count count, MPI_Datatype datatype
#define WEFT_CALL(verb, scope, pointer, offset) \
  FileCall { file, Direction::verb, Scope::scope, Pointer::pointer, offset, buf, count, datatype }

// `how` is the arguments of WEFT_CALL, in parentheses. The parameters follow it.
#define WEFT_BLOCKING(name, how, ...)                                \
  WEFT_MPI_COUNTED(MPI_File_##name, __VA_ARGS__, StatusOut status) { \
    run_access(WEFT_CALL how, status);                               \
  }
#define WEFT_NONBLOCKING(name, how, ...)                                  \
  WEFT_MPI_COUNTED(MPI_File_i##name, __VA_ARGS__, MPI_Request& request) { \
    request = handle_of(start_access(WEFT_CALL how));                     \
  }
#define WEFT_SPLIT(verb, name, how, ...)                                                 \
  WEFT_MPI_COUNTED(MPI_File_##name##_begin, __VA_ARGS__) { begin_split(WEFT_CALL how); } \
  WEFT_MPI(MPI_File_##name##_end, File& file, const void*, StatusOut status) {           \
    end_split(file, Direction::verb, status);                                            \
  }

/// The independent and the collective forms of `name`.
#define WEFT_FORMS(verb, name, pointer, offset, ...)                             \
  WEFT_BLOCKING(name, (verb, independent, pointer, offset), __VA_ARGS__)         \
  WEFT_NONBLOCKING(name, (verb, independent, pointer, offset), __VA_ARGS__)      \
  WEFT_BLOCKING(name##_all, (verb, collective, pointer, offset), __VA_ARGS__)    \
  WEFT_NONBLOCKING(name##_all, (verb, collective, pointer, offset), __VA_ARGS__) \
  WEFT_SPLIT(verb, name##_all, (verb, collective, pointer, offset), __VA_ARGS__)

#define WEFT_FILE_ACCESSES(verb)                                                   \
  WEFT_FORMS(verb, verb, individual, 0, WEFT_AT_POINTER)                           \
  WEFT_FORMS(verb, verb##_at, explicit_offset, offset, WEFT_AT_OFFSET)             \
  WEFT_BLOCKING(verb##_shared, (verb, independent, shared, 0), WEFT_AT_POINTER)    \
  WEFT_NONBLOCKING(verb##_shared, (verb, independent, shared, 0), WEFT_AT_POINTER) \
  WEFT_BLOCKING(verb##_ordered, (verb, ordered, shared, 0), WEFT_AT_POINTER)       \
  WEFT_SPLIT(verb, verb##_ordered, (verb, ordered, shared, 0), WEFT_AT_POINTER)
// NOLINTEND(bugprone-macro-parentheses)

WEFT_FILE_ACCESSES(read)
WEFT_FILE_ACCESSES(write)

}  // namespace weft::mpi
