// The life of a datatype's handle, and what a program can ask about a datatype.
#include "mpi/datatype.hpp"

#include <algorithm>
#include <climits>
#include <cstdint>
#include <memory>
#include <utility>

#include "mpi/entry.hpp"
#include "mpi/status.hpp"

namespace weft::mpi {
namespace {

/// The recipe, for a call that has no place for large counts.
const Recipe& small_recipe(const Type& type) {
  if (!type.recipe().large_counts.empty()) {
    fail(MPI_ERR_TYPE, "datatype {:#x} was made with large counts; use the _c form of this call",
         abi::bits_of(type.handle()));
  }
  return type.recipe();
}

template <class Count>
void write_envelope(const Recipe& recipe, Count& num_integers, Count& num_addresses,
                    Count& num_datatypes, int& combiner) {
  num_integers = count_or_undefined<Count>(recipe.integers.size());
  num_addresses = count_or_undefined<Count>(recipe.addresses.size());
  num_datatypes = count_or_undefined<Count>(recipe.types.size());
  combiner = recipe.combiner;
}

/// One of the caller's arrays, which must have room for `needed` values.
template <class T>
T* output(T* array, MPI_Count room, std::size_t needed, Argument argument) {
  if (std::cmp_less(room, needed)) {
    fail(MPI_ERR_ARG, "max_{} is {}, but the datatype has {}", argument, room, needed);
  }
  return array_of(array, needed, argument).data();
}

void write_contents(const Recipe& recipe, MPI_Count max_integers, MPI_Count max_addresses,
                    MPI_Count max_large_counts, MPI_Count max_datatypes, int* integers,
                    MPI_Aint* addresses, MPI_Count* large_counts, MPI_Datatype* datatypes) {
  if (recipe.combiner == MPI_COMBINER_NAMED) {
    fail(MPI_ERR_TYPE, "datatype is a named one, which has no contents");
  }
  integers = output(integers, max_integers, recipe.integers.size(), "integers");
  addresses = output(addresses, max_addresses, recipe.addresses.size(), "addresses");
  large_counts = output(large_counts, max_large_counts, recipe.large_counts.size(), "large_counts");
  datatypes = output(datatypes, max_datatypes, recipe.types.size(), "datatypes");
  std::ranges::copy(recipe.integers, integers);
  std::ranges::copy(recipe.addresses, addresses);
  std::ranges::copy(recipe.large_counts, large_counts);
  for (const Recipe::Ingredient& each : recipe.types) *datatypes++ = each.type->copy_handle();
}

}  // namespace

Type& Type::adopt(impl::Ref<const impl::Datatype> data, Recipe recipe) {
  const auto type = std::make_shared<Type>(*data, std::move(recipe));
  type->handle_ = table.add(type);
  data->attachment = {type.get(), [](Type* ended) { table.remove(ended->handle_, "datatype"); }};
  type->copies_ = 1;
  data.detach();
  return *type;
}

Type& Type::predefine(const impl::Datatype& data, Recipe recipe, MPI_Datatype named) {
  const auto type = std::make_shared<Type>(data, std::move(recipe));
  type->is_predefined_ = true;
  type->commit();
  type->handle_ = table.is_null(named) ? table.add(type) : named;
  if (!table.is_null(named)) table.predefine(named, type);
  return *type;
}

MPI_Datatype Type::copy_handle() {
  if (!is_predefined_) {
    intrusive_ptr_add_ref(data_);
    ++copies_;
  }
  return handle_;
}

void Type::free() {
  const abi::HandleBits bits = abi::bits_of(handle_);
  if (is_predefined_) fail(MPI_ERR_TYPE, "datatype {:#x} is predefined and cannot be freed", bits);
  if (copies_ == 0) fail(MPI_ERR_TYPE, "datatype {:#x} has been freed already", bits);
  if (copies_ == 1) attributes.clear(any_handle());
  --copies_;
  intrusive_ptr_release(data_);  // may destroy this object
}

void fail_uncommitted(MPI_Datatype datatype, Argument argument) {
  fail(MPI_ERR_TYPE, "{} is {:#x}, which has not been committed", argument, abi::bits_of(datatype));
}

void fail_buffer(const void* buffer, Argument argument) {
  fail(MPI_ERR_BUFFER, "{} is {}", argument,
       buffer == nullptr ? "a null pointer" : "MPI_IN_PLACE, which is not allowed here");
}

WEFT_MPI(MPI_Type_commit, MPI_Datatype& datatype) { Type::table.at(datatype, "datatype").commit(); }

WEFT_MPI(MPI_Type_free, MPI_Datatype& datatype) {
  Type::table.at(datatype, "datatype").free();
  datatype = MPI_DATATYPE_NULL;
}

WEFT_MPI(MPI_Type_dup, Type& oldtype, MPI_Datatype& newtype) {
  Type& duplicate =
      Type::adopt(impl::contiguous(1, oldtype.data()),
                  {.combiner = MPI_COMBINER_DUP, .types = {{&oldtype, &oldtype.data()}}});
  if (oldtype.is_committed()) duplicate.commit();
  try {
    oldtype.attributes.copy_to(duplicate.attributes, oldtype.any_handle());
  } catch (...) {
    newtype = MPI_DATATYPE_NULL;
    duplicate.free();
    throw;
  }
  newtype = duplicate.handle();
}

WEFT_MPI(MPI_Type_set_name, Type& datatype, std::string_view name) { datatype.name.set(name); }

WEFT_MPI(MPI_Type_get_name, const Type* datatype, char* name, int& length) {
  length = datatype != nullptr ? datatype->name.write(name)
                               : write_text("MPI_DATATYPE_NULL", name, MPI_MAX_OBJECT_NAME, "name");
}

WEFT_MPI_ATTRIBUTES(Type, datatype, abi::Kind::datatype)

WEFT_MPI_COUNTED(MPI_Type_size, const Type& datatype, Count& size) {
  size = count_or_undefined<Count>(datatype.data().size());
}

WEFT_MPI_COUNTED(MPI_Type_get_extent, const Type& datatype, Offset& lb, Offset& extent) {
  lb = datatype.data().lower_bound();
  extent = datatype.data().extent();
}

WEFT_MPI_COUNTED(MPI_Type_get_true_extent, const Type& datatype, Offset& lb, Offset& extent) {
  lb = datatype.data().true_lower_bound();
  extent = datatype.data().true_extent();
}

WEFT_MPI(MPI_Type_extent, const Type& datatype, MPI_Aint& extent) {
  extent = datatype.data().extent();
}

WEFT_MPI(MPI_Type_lb, const Type& datatype, MPI_Aint& displacement) {
  displacement = datatype.data().lower_bound();
}

WEFT_MPI(MPI_Type_ub, const Type& datatype, MPI_Aint& displacement) {
  displacement = datatype.data().lower_bound() + datatype.data().extent();
}

WEFT_MPI(MPI_Type_get_envelope, const Type& datatype, int& num_integers, int& num_addresses,
         int& num_datatypes, int& combiner) {
  write_envelope(small_recipe(datatype), num_integers, num_addresses, num_datatypes, combiner);
}

WEFT_MPI(MPI_Type_get_envelope_c, const Type& datatype, MPI_Count& num_integers,
         MPI_Count& num_addresses, MPI_Count& num_large_counts, MPI_Count& num_datatypes,
         int& combiner) {
  write_envelope(datatype.recipe(), num_integers, num_addresses, num_datatypes, combiner);
  num_large_counts = std::ssize(datatype.recipe().large_counts);
}

WEFT_MPI(MPI_Type_get_contents, const Type& datatype, int max_integers, int max_addresses,
         int max_datatypes, int* integers, MPI_Aint* addresses, MPI_Datatype* datatypes) {
  write_contents(small_recipe(datatype), max_integers, max_addresses, 0, max_datatypes, integers,
                 addresses, nullptr, datatypes);
}

WEFT_MPI(MPI_Type_get_contents_c, const Type& datatype, MPI_Count max_integers,
         MPI_Count max_addresses, MPI_Count max_large_counts, MPI_Count max_datatypes,
         int* integers, MPI_Aint* addresses, MPI_Count* large_counts, MPI_Datatype* datatypes) {
  write_contents(datatype.recipe(), max_integers, max_addresses, max_large_counts, max_datatypes,
                 integers, addresses, large_counts, datatypes);
}

WEFT_MPI_ANY_TIME(MPI_Get_address, const void* location, MPI_Aint& address) {
  address = reinterpret_cast<MPI_Aint>(location);
}

WEFT_MPI_PLAIN(MPI_Aint, MPI_Aint_add, MPI_Aint base, MPI_Aint disp) {
  return static_cast<MPI_Aint>(static_cast<std::uintptr_t>(base) + disp);
}

WEFT_MPI_PLAIN(MPI_Aint, MPI_Aint_diff, MPI_Aint addr1, MPI_Aint addr2) {
  return static_cast<MPI_Aint>(static_cast<std::uintptr_t>(addr1) - addr2);
}

WEFT_MPI_COUNTED(MPI_Get_count, const MPI_Status* status, const Type& datatype, Count& count) {
  const std::size_t bytes = abi::bytes_in(given_status(status));
  const std::size_t size = datatype.data().size();
  if (bytes == 0) {
    count = 0;
  } else {
    count =
        size != 0 && bytes % size == 0 ? count_or_undefined<Count>(bytes / size) : MPI_UNDEFINED;
  }
}

WEFT_MPI_COUNTED(MPI_Get_elements, const MPI_Status* status, const Type& datatype, Count& count) {
  const auto values = datatype.data().values_in(abi::bytes_in(given_status(status)));
  count = values ? count_or_undefined<Count>(*values) : MPI_UNDEFINED;
}

WEFT_MPI_COUNTED(MPI_Status_set_elements, MPI_Status* status, const Type& datatype, Count count) {
  const Bytes bytes = datatype.data().bytes_of(not_negative(count, "count"));
  MPI_Status& given = given_status(status);
  abi::set_outcome(given, bytes, abi::is_cancelled(given));
}

WEFT_MPI_OLD_NAME(MPI_Address, MPI_Get_address);
WEFT_MPI_OLD_NAME(MPI_Type_size_x, MPI_Type_size_c);
WEFT_MPI_OLD_NAME(MPI_Type_get_extent_x, MPI_Type_get_extent_c);
WEFT_MPI_OLD_NAME(MPI_Type_get_true_extent_x, MPI_Type_get_true_extent_c);
WEFT_MPI_OLD_NAME(MPI_Get_elements_x, MPI_Get_elements_c);
WEFT_MPI_OLD_NAME(MPI_Status_set_elements_x, MPI_Status_set_elements_c);

}  // namespace weft::mpi
