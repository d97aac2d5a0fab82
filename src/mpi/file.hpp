#pragma once

#include <atomic>
#include <memory>

#include "io/file.hpp"
#include "mpi/errhandler.hpp"
#include "mpi/representation.hpp"
#include "mpi/session.hpp"

namespace weft::mpi {

/// A view as the program set it. Its offsets count etypes, where the core's positions count bytes.
struct TypedView {
  TypedView(MPI_Offset disp, Type& given_etype, Type& given_filetype,
            const Representation& given_representation);

  /// Fails if the offset is negative, or too large for any file.
  [[nodiscard]] impl::io::Offset position_of(MPI_Offset offset) const;
  [[nodiscard]] MPI_Offset offset_of(impl::io::Offset position) const {
    return static_cast<MPI_Offset>(position / etype_size);
  }
  /// Where in the file that position lies.
  [[nodiscard]] MPI_Offset byte_offset_of(impl::io::Offset position) const;

  MPI_Offset displacement;
  Recipe::Ingredient etype;
  Recipe::Ingredient filetype;
  const Representation* representation;
  /// In the file.
  std::size_t etype_size;
  impl::io::FileView bytes;
};

/// A file, or what stands for MPI_FILE_NULL, which has an error handler too.
struct FileOrNull : ErrorTarget {
  struct Table {
    [[nodiscard]] static FileOrNull* find(MPI_File handle);
    [[nodiscard]] static FileOrNull& at(MPI_File handle, Argument argument);
  };
  static constexpr Table table{};

  FileOrNull() : ErrorTarget{abi::Kind::file} {}

  /// That of MPI_FILE_NULL. New files inherit its handler, and calls with no valid file use it.
  static const std::shared_ptr<FileOrNull>& default_target();
};

/// What MPI adds to a file.
class File : public FileOrNull {
 public:
  static inline constinit HandleTable<File, MPI_File, abi::Kind::file> table;

  /// A split collective that has begun.
  struct Split {
    impl::Request* request = nullptr;
    impl::io::Direction direction{};
  };

  File(impl::Communicator& parent, const impl::io::OpenArguments& arguments,
       const std::exception_ptr& refusal, int mode);
  /// Gives it a handle.
  static MPI_File adopt(const std::shared_ptr<File>& file);

  [[nodiscard]] bool is_sequential() const { return (amode & MPI_MODE_SEQUENTIAL) != 0; }
  /// For the calls that name an offset, or use the individual pointer.
  void require_random_access() const;

  impl::io::File core;
  const int amode;
  TypedView view;
  /// The individual file pointer.
  std::atomic<impl::io::Offset> position;
  Split split;
  /// Null in the world model.
  SessionPtr session;
};

}  // namespace weft::mpi
