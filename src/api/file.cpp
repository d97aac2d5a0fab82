#include <weft/file.hpp>
#include <weft/job.hpp>

#include <array>
#include <memory>

#include "api/edge.hpp"
#include "api/operand.hpp"
#include "io/file.hpp"
#include "io/peers.hpp"

namespace weft {
namespace {

namespace io = impl::io;

io::Mode core_file_mode(FileMode mode) {
  return {.reads = true,
          .writes = mode != FileMode::read,
          .creates = mode == FileMode::create || mode == FileMode::overwrite,
          .must_be_new = mode == FileMode::create,
          .truncates = mode == FileMode::overwrite};
}

void check_hints(const FileHints& hints) {
  if (std::max(hints.buffer_size, hints.striping_unit) > io::Hints::largest_buffer) {
    impl::fail(Errc::argument, "buffer_size and striping_unit may be at most {}",
               io::Hints::largest_buffer);
  }
}

void check_offset(std::uint64_t offset) {
  if (offset >= io::nowhere) impl::fail(Errc::argument, "offset {} lies outside any file", offset);
}

void place_in_file(io::Access& access, const FilePlace& place) {
  const auto& [shape, has_layout, offset] = detail::Access::state(place);
  check_offset(offset);
  if (!has_layout) {
    access.position = offset;
    return;
  }
  const std::size_t selected = shape.type() != nullptr ? shape.type()->size() : Bytes{};
  if (!shape.repeats() && selected != access.memory.size) {
    impl::fail(Errc::count, "the data has {} bytes, but the layout selects {} in the file",
               access.memory.size, selected);
  }
  if (shape.type() != nullptr) access.view = {offset, *shape.type()};
}

}  // namespace

struct File::Accessor {
  static const char* name_of(Call call, Form form) {
    static constexpr std::array names{"File::read",      "File::iread",     "File::read_all",
                                      "File::iread_all", "File::write",     "File::iwrite",
                                      "File::write_all", "File::iwrite_all"};
    return names[2 * static_cast<std::size_t>(call) + (form == Form::blocking ? 0 : 1)];
  }

  static io::Access prepare(io::File& file, const Arguments& arguments, impl::Caller caller) {
    const Call call = arguments.call;
    const bool is_collective = call == Call::read_all || call == Call::write_all;
    return file.prepare(call < Call::write ? io::Direction::read : io::Direction::write,
                        is_collective ? io::Scope::collective : io::Scope::independent, caller,
                        [&](io::Access& access) {
                          if (arguments.data.resizer != nullptr) {
                            impl::fail(Errc::argument, "a read from a file cannot resize");
                          }
                          access.memory = detail::view_of(arguments.data);
                          place_in_file(access, arguments.place);
                        });
  }
};

File::File(const Communicator& communicator, const std::filesystem::path& path, FileMode mode,
           const FileHints& hints)
    : exceptions_{std::uncaught_exceptions()} {
  core_ = detail::as_call("File", [&] {
    return new io::File{detail::core_of(communicator),
                        {.path = path,
                         .mode = core_file_mode(mode),
                         .hints = {hints.aggregators, hints.buffer_size, hints.striping_unit}},
                        io::attempt([&] { check_hints(hints); })};
  });
}

File::~File() {
  // After the job, a thread of the file's may be asleep for good.
  if (core_ == nullptr || !impl::is_in_job()) return;
  if (std::uncaught_exceptions() > exceptions_) {
    delete core_;
    return;
  }
  try {
    close();
  } catch (const std::exception&) {
    impl::abort_for_error("; nothing closed the file, so the job is aborted");
  }
}

io::File& File::core() const {
  if (core_ == nullptr) impl::fail(Errc::argument, "the file is closed");
  detail::require_job();
  return *core_;
}

std::uint64_t File::size() const {
  return detail::as_call("File::size", [&] { return core().size(); });
}

void File::resize(std::uint64_t size) {
  detail::as_call("File::resize",
                  [&] { core().resize(size, io::attempt([&] { check_offset(size); })); });
}

void File::sync() {
  detail::as_call("File::sync", [&] { core().sync(); });
}

void File::close() {
  detail::as_call("File::close", [&] {
    const std::unique_ptr<io::File> closing{&core()};
    core_ = nullptr;
    closing->close();
  });
}

std::size_t File::run(const Arguments& arguments) const {
  return detail::as_call(Accessor::name_of(arguments.call, Form::blocking), [&] {
    return core().run(Accessor::prepare(core(), arguments, impl::Caller::waits)) /
           arguments.data.value_size;
  });
}

Request File::start(const Arguments& arguments) const {
  const char* const call = Accessor::name_of(arguments.call, Form::nonblocking);
  return detail::as_call(call, [&] {
    return detail::wrap(core().start(Accessor::prepare(core(), arguments, impl::Caller::may_leave)),
                        call, Form::nonblocking);
  });
}

}  // namespace weft
