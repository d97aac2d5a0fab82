// Fortran's attributes are integers: as wide as an address, or in MPI-1's calls of the default
// kind.
#include "mpi/fortran/by_hand.hpp"

namespace weft::mpi::fortran {
namespace {

constexpr int wide = static_cast<int>(AttributeFlavour::fortran_address);
constexpr int narrow = static_cast<int>(AttributeFlavour::fortran_int);

void* as_word(MPI_Aint value) { return reinterpret_cast<void*>(value); }

template <class Integer>
Integer from_word(void* word) {
  return static_cast<Integer>(reinterpret_cast<MPI_Aint>(word));
}

template <class Handle>
int number_of(abi::AnyHandle owner) {
  return abi::to_integer(abi::handle_from<Handle>(abi::bits_of(owner)));
}

template <class Handle, class Integer>
int copy_attribute(MPI_Comm_copy_attr_function* function, abi::AnyHandle owner, int keyval,
                   void* extra_state, int /*flavour*/, void* in, void** out, int* flag) {
  int number = number_of<Handle>(owner);
  auto state = from_word<Integer>(extra_state);
  auto original = from_word<Integer>(in);
  Integer copy = 0;
  int code = MPI_SUCCESS;
  using Callback = void(int*, int*, Integer*, Integer*, Integer*, int*, int*);
  reinterpret_cast<Callback*>(reinterpret_cast<Procedure*>(function))(
      &number, &keyval, &state, &original, &copy, flag, &code);
  *out = as_word(copy);
  return code;
}

template <class Handle, class Integer>
int delete_attribute(MPI_Comm_delete_attr_function* function, abi::AnyHandle owner, int keyval,
                     int /*flavour*/, void* value, void* extra_state) {
  int number = number_of<Handle>(owner);
  auto state = from_word<Integer>(extra_state);
  auto own = from_word<Integer>(value);
  int code = MPI_SUCCESS;
  using Callback = void(int*, int*, Integer*, Integer*, int*);
  reinterpret_cast<Callback*>(reinterpret_cast<Procedure*>(function))(&number, &keyval, &own,
                                                                      &state, &code);
  return code;
}

template <class Handle, class Integer, class Copy, class Delete>
int create_keyval(int (*create)(Copy*, Delete*, int*, void*), Procedure* copy, Procedure* erase,
                  int* keyval, Integer extra_state) {
  const int code = create(reinterpret_cast<Copy*>(copy), reinterpret_cast<Delete*>(erase), keyval,
                          as_word(extra_state));
  if (code != MPI_SUCCESS) return code;
  return MPII_Keyval_set_proxy(*keyval, copy_attribute<Handle, Integer>,
                               delete_attribute<Handle, Integer>);
}

}  // namespace

int comm_create_keyval(Procedure* copy, Procedure* erase, int* keyval, MPI_Aint extra_state) {
  return create_keyval<MPI_Comm>(PMPI_Comm_create_keyval, copy, erase, keyval, extra_state);
}
int keyval_create(Procedure* copy, Procedure* erase, int* keyval, int extra_state) {
  return create_keyval<MPI_Comm>(PMPI_Keyval_create, copy, erase, keyval, extra_state);
}
int type_create_keyval(Procedure* copy, Procedure* erase, int* keyval, MPI_Aint extra_state) {
  return create_keyval<MPI_Datatype>(PMPI_Type_create_keyval, copy, erase, keyval, extra_state);
}
int win_create_keyval(Procedure* copy, Procedure* erase, int* keyval, MPI_Aint extra_state) {
  return create_keyval<MPI_Win>(PMPI_Win_create_keyval, copy, erase, keyval, extra_state);
}

int comm_set_attr(MPI_Comm comm, int keyval, MPI_Aint value) {
  return MPII_Comm_set_attr(comm, keyval, as_word(value), wide);
}
int attr_put(MPI_Comm comm, int keyval, int value) {
  return MPII_Comm_set_attr(comm, keyval, as_word(value), narrow);
}
int type_set_attr(MPI_Datatype datatype, int keyval, MPI_Aint value) {
  return MPII_Type_set_attr(datatype, keyval, as_word(value), wide);
}
int win_set_attr(MPI_Win win, int keyval, MPI_Aint value) {
  return MPII_Win_set_attr(win, keyval, as_word(value), wide);
}

int comm_get_attr(MPI_Comm comm, int keyval, MPI_Aint* value, int* flag) {
  return MPII_Comm_get_attr(comm, keyval, value, flag, wide);
}
int attr_get(MPI_Comm comm, int keyval, int* value, int* flag) {
  MPI_Aint found = 0;
  const int code = MPII_Comm_get_attr(comm, keyval, &found, flag, narrow);
  if (code == MPI_SUCCESS && *flag != 0) *value = static_cast<int>(found);
  return code;
}
int type_get_attr(MPI_Datatype datatype, int keyval, MPI_Aint* value, int* flag) {
  return MPII_Type_get_attr(datatype, keyval, value, flag, wide);
}
int win_get_attr(MPI_Win win, int keyval, MPI_Aint* value, int* flag) {
  return MPII_Win_get_attr(win, keyval, value, flag, wide);
}

// NOLINTBEGIN(bugprone-macro-parentheses): `Integer` declares parameters
#define WEFT_PREDEFINED_CALLBACKS(prefix, Integer)                                            \
  extern "C" WEFT_EXPORT void prefix##dup_fn_(int*, int*, Integer*, const Integer* in,        \
                                              Integer* out, int* flag, int* ierror) {         \
    *out = *in;                                                                               \
    *flag = 1;                                                                                \
    *ierror = MPI_SUCCESS;                                                                    \
  }                                                                                           \
  extern "C" WEFT_EXPORT void prefix##null_copy_fn_(int*, int*, Integer*, Integer*, Integer*, \
                                                    int* flag, int* ierror) {                 \
    *flag = 0;                                                                                \
    *ierror = MPI_SUCCESS;                                                                    \
  }                                                                                           \
  extern "C" WEFT_EXPORT void prefix##null_delete_fn_(int*, int*, Integer*, Integer*,         \
                                                      int* ierror) {                          \
    *ierror = MPI_SUCCESS;                                                                    \
  }
// NOLINTEND(bugprone-macro-parentheses)

WEFT_PREDEFINED_CALLBACKS(mpi_, int)
WEFT_PREDEFINED_CALLBACKS(mpi_comm_, MPI_Aint)
WEFT_PREDEFINED_CALLBACKS(mpi_type_, MPI_Aint)
WEFT_PREDEFINED_CALLBACKS(mpi_win_, MPI_Aint)

}  // namespace weft::mpi::fortran
