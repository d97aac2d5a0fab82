// Data representations: the form that values have in a file.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "io/access.hpp"
#include "mpi/datatype.hpp"

namespace weft::mpi {

struct Representation {
  /// Converts `count` values of an array of `datatype`, from number `position` on.
  using Convert = std::function<void(void* userbuf, MPI_Datatype datatype, MPI_Count count,
                                     void* filebuf, MPI_Offset position)>;

  /// It lasts for ever. Fails for an unknown name.
  static const Representation& named(std::string_view name);

  /// The type as it lies in a file.
  [[nodiscard]] impl::Ref<const impl::Datatype> in_file(const Type& type) const;
  /// For `memory`, an array of `type` at `buffer`. Nothing if the file has the same bytes.
  [[nodiscard]] std::optional<impl::io::Conversion> conversion(impl::io::Direction direction,
                                                               const void* buffer, const Type& type,
                                                               const impl::View& memory) const;

  std::string name;
  /// Of a predefined type. Null where types lie as they do in memory.
  std::function<std::size_t(const Type&)> size_of;
  bool is_external32 = false;
  /// A program's functions, either of which may be null.
  Convert read;
  Convert write;
};

}  // namespace weft::mpi
