// What MPI adds to a datatype: a handle, a name, attributes and the record of how it was made.
#pragma once

#include <atomic>
#include <vector>

#include "data/datatype.hpp"
#include "mpi/attributes.hpp"
#include "mpi/handle_table.hpp"
#include "mpi/object_name.hpp"

namespace weft::mpi {

class Type;

/// A constructor's arguments, as MPI_Type_get_contents gives them back.
struct Recipe {
  struct Ingredient {
    Type* type;
    /// Keeps `type` and its handle alive.
    impl::Ref<const impl::Datatype> data;
  };

  int combiner = MPI_COMBINER_NAMED;
  std::vector<int> integers;
  std::vector<MPI_Aint> addresses;
  std::vector<MPI_Count> large_counts;
  std::vector<Ingredient> types;
};

/// A handle lasts as long as its `impl::Datatype`. So after the program has freed it, it still
/// serves the types made from it, and the user's operator in a pending reduction.
class Type {
 public:
  static inline constinit HandleTable<Type, MPI_Datatype, abi::Kind::datatype> table;

  Type(const impl::Datatype& data, Recipe recipe) : data_{&data}, recipe_{std::move(recipe)} {}

  /// Gives a newly built datatype a handle, of which the program has one copy.
  static Type& adopt(impl::Ref<const impl::Datatype> data, Recipe recipe);
  /// Gives a predefined datatype a handle that cannot be freed: `named`, or else a new one.
  static Type& predefine(const impl::Datatype& data, Recipe recipe,
                         MPI_Datatype named = MPI_DATATYPE_NULL);

  [[nodiscard]] const impl::Datatype& data() const { return *data_; }
  [[nodiscard]] const Recipe& recipe() const { return recipe_; }
  [[nodiscard]] MPI_Datatype handle() const { return handle_; }
  [[nodiscard]] abi::AnyHandle any_handle() const { return abi::any_handle(handle_); }
  [[nodiscard]] bool is_predefined() const { return is_predefined_; }
  [[nodiscard]] bool is_committed() const { return committed_.load(std::memory_order_relaxed); }
  void commit() { committed_.store(true, std::memory_order_relaxed); }

  /// Another copy of the handle for the program, which must free it unless it is predefined.
  [[nodiscard]] MPI_Datatype copy_handle();
  /// Gives up one of the program's copies. The last takes the attributes with it.
  void free();

  bool get_attribute(int keyval, void* value, AttributeFlavour reader) const {
    return attributes.get(keyval, value, reader);
  }

  Attributes attributes{abi::Kind::datatype};
  ObjectName name;

 private:
  const impl::Datatype* data_;
  std::atomic<bool> committed_{false};
  bool is_predefined_ = false;
  MPI_Datatype handle_ = MPI_DATATYPE_NULL;
  /// Each copy holds one reference to `data_`.
  std::atomic<std::size_t> copies_{0};
  Recipe recipe_;
};

void predefine_datatypes();

/// One dimension of MPI_Type_create_darray's arguments, checked.
impl::DistributedDimension distributed(std::size_t size, int distrib, int darg, int psize);

[[noreturn, gnu::cold]] void fail_uncommitted(MPI_Datatype datatype, Argument argument);
[[noreturn, gnu::cold]] void fail_buffer(const void* buffer, Argument argument);

/// Fails with MPI_ERR_TYPE unless the datatype is ready for communication.
[[gnu::always_inline]] inline const impl::Datatype& committed_type(MPI_Datatype datatype,
                                                                   Argument argument = "datatype") {
  const Type& type = Type::table.at(datatype, argument);
  if (!type.is_committed()) [[unlikely]] {
    fail_uncommitted(datatype, argument);
  }
  return type.data();
}

/// `count` items at `buffer`. A null buffer is MPI_BOTTOM, which suits only a type of addresses.
inline impl::View checked_view(const void* buffer, MPI_Count count, const impl::Datatype& type,
                               Argument buffer_name, Argument count_name = "count") {
  const impl::View view = type.view(buffer, not_negative(count, count_name));
  if ((buffer == nullptr && type.true_lower_bound() == 0) || buffer == MPI_IN_PLACE) [[unlikely]] {
    if (view.size != 0) fail_buffer(buffer, buffer_name);
  }
  return view;
}

}  // namespace weft::mpi
