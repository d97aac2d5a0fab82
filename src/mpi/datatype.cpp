// The life of a datatype's handle, and its name and attributes.
#include "mpi/datatype.hpp"

#include <memory>
#include <utility>

#include "mpi/entry.hpp"

namespace weft::mpi {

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
  if (copies_ == 1) attributes.clear(abi::any_handle(handle_));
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
    oldtype.attributes.copy_to(duplicate.attributes, abi::any_handle(oldtype.handle()));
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

WEFT_MPI(MPI_Type_create_keyval, MPI_Type_copy_attr_function* copy_fn,
         MPI_Type_delete_attr_function* delete_fn, int& keyval, void* extra_state) {
  keyval = create_keyval(abi::Kind::datatype, copy_fn, delete_fn, extra_state);
}

WEFT_MPI(MPI_Type_free_keyval, int& keyval) { free_keyval(abi::Kind::datatype, keyval); }

WEFT_MPI(MPI_Type_set_attr, Type& datatype, int keyval, void* value) {
  datatype.attributes.set(abi::any_handle(datatype.handle()), keyval, value);
}

WEFT_MPI(MPI_Type_get_attr, const Type& datatype, int keyval, void* value, int& flag) {
  flag = datatype.attributes.get(keyval, value);
}

WEFT_MPI(MPI_Type_delete_attr, Type& datatype, int keyval) {
  datatype.attributes.erase(abi::any_handle(datatype.handle()), keyval);
}

}  // namespace weft::mpi
