// Datatypes as they lie in a file whose values have other sizes than in memory.
#pragma once

#include <functional>
#include <set>
#include <unordered_map>

#include "mpi/datatype.hpp"

namespace weft::mpi {

/// Makes a type again from its recipe, with each value as so many unaligned bytes. So distances
/// that were given in items are scaled, and those given in bytes are not.
class FileTypes {
 public:
  /// `size_of` takes a predefined type.
  explicit FileTypes(std::function<std::size_t(const Type&)> size_of)
      : size_of_{std::move(size_of)} {}

  const impl::Ref<const impl::Datatype>& of(const Type& type);
  /// Whether all values so far have had one size.
  [[nodiscard]] bool is_uniform() const { return sizes_.size() == 1; }

 private:
  impl::Ref<const impl::Datatype> make(const Type& type);

  std::function<std::size_t(const Type&)> size_of_;
  std::unordered_map<const Type*, impl::Ref<const impl::Datatype>> made_;
  std::set<std::size_t> sizes_;
};

}  // namespace weft::mpi
