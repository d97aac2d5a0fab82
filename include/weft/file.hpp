// Files that the ranks of a communicator read and write together.
#pragma once

#include <weft/communicator.hpp>
#include <weft/detail/arguments.hpp>
#include <weft/export.hpp>
#include <weft/layout.hpp>
#include <weft/request.hpp>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <utility>

namespace weft {

namespace impl::io {
class File;
}

enum class FileMode : unsigned char {
  read,       ///< only for reading
  update,     ///< for reading and writing; it must exist
  create,     ///< for reading and writing; it must not exist
  overwrite,  ///< for reading and writing; it is created or emptied
};

/// How collective calls use aggregators. With 0, Weft chooses. Rank 0's hints count.
struct FileHints {
  std::size_t aggregators = 0;
  std::size_t buffer_size = 0;
  std::size_t striping_unit = 0;
};

/// Where data lies in a file: in a row from a byte offset on, or where a layout selects from an
/// array that starts at that offset.
class FilePlace {
 public:
  FilePlace(std::uint64_t offset = 0) : state_{{}, false, offset} {}
  template <class T, class Value>
  FilePlace(const Layout<T, Value>& layout, std::uint64_t offset = 0)
      : state_{detail::Access::shape(layout), true, offset} {}

 private:
  friend detail::Access;

  struct State {
    detail::Shape shape;
    bool has_layout = false;
    std::uint64_t offset = 0;
  };
  State state_;
};

/// Data is a contiguous range, a single value or a `Selection`, and is stored as it lies in memory.
/// A read gives how many values it has found before the end of the file. Every rank makes the calls
/// that end in `_all`, in the same order.
class WEFT_EXPORT File {
  using Form = detail::Form;

 public:
  /// Closed.
  File() = default;
  /// Every rank makes the call.
  File(const Communicator& communicator, const std::filesystem::path& path, FileMode mode,
       const FileHints& hints = {});
  File(File&& other) noexcept
      : core_{std::exchange(other.core_, nullptr)}, exceptions_{other.exceptions_} {}
  /// Ends this file as the destructor does.
  File& operator=(File&& other) noexcept {
    File replaced{std::move(other)};
    std::swap(core_, replaced.core_);
    std::swap(exceptions_, replaced.exceptions_);
    return *this;
  }
  /// Closes it, and aborts the job if that fails. If an exception is unwinding it, it only waits
  /// for its requests, and neither syncs nor reports an error.
  ~File();

  /// False if it is closed.
  explicit operator bool() const { return core_ != nullptr; }
  /// In bytes.
  [[nodiscard]] std::uint64_t size() const;

  // Every rank makes these calls.
  void resize(std::uint64_t size);
  /// Returns once all that the ranks have written is on the device.
  void sync();
  /// Syncs too. Even if it throws, the file is closed.
  void close();

  template <class Data>
  void write(Data&& data, const FilePlace& place) const {
    run({Call::write, detail::input<Form::blocking, Data>(data), place});
  }
  template <class Data>
  void write_all(Data&& data, const FilePlace& place) const {
    run({Call::write_all, detail::input<Form::blocking, Data>(data), place});
  }
  template <class Data>
  std::size_t read(Data&& data, const FilePlace& place) const {
    return run({Call::read, detail::output<Form::blocking, Data>(data), place});
  }
  template <class Data>
  std::size_t read_all(Data&& data, const FilePlace& place) const {
    return run({Call::read_all, detail::output<Form::blocking, Data>(data), place});
  }

  // These finish in the background. A request's status has the number of bytes.
  template <class Data>
  [[nodiscard]] Request iwrite(Data&& data, const FilePlace& place) const {
    return start({Call::write, detail::input<Form::nonblocking, Data>(data), place});
  }
  template <class Data>
  [[nodiscard]] Request iwrite_all(Data&& data, const FilePlace& place) const {
    return start({Call::write_all, detail::input<Form::nonblocking, Data>(data), place});
  }
  template <class Data>
  [[nodiscard]] Request iread(Data&& data, const FilePlace& place) const {
    return start({Call::read, detail::output<Form::nonblocking, Data>(data), place});
  }
  template <class Data>
  [[nodiscard]] Request iread_all(Data&& data, const FilePlace& place) const {
    return start({Call::read_all, detail::output<Form::nonblocking, Data>(data), place});
  }

 private:
  enum class Call : unsigned char { read, read_all, write, write_all };
  struct Arguments {
    Call call;
    detail::Operand data;
    const FilePlace& place;
  };
  struct Accessor;

  [[nodiscard]] impl::io::File& core() const;
  std::size_t run(const Arguments& arguments) const;  // NOLINT(modernize-use-nodiscard)
  [[nodiscard]] Request start(const Arguments& arguments) const;

  impl::io::File* core_ = nullptr;
  /// How many exceptions were in flight when it was opened.
  int exceptions_ = 0;
};

}  // namespace weft
