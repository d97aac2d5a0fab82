// Weft has no events and no sources, as the standard allows. So no index, name or handle is valid.
#include "mpi/tools/state.hpp"

namespace weft::mpi::tools {

WEFT_MPI_TOOL(MPI_T_source_get_num, int* number) { required(number) = 0; }
WEFT_MPI_TOOL(MPI_T_event_get_num, int* number) { required(number) = 0; }

WEFT_MPI_TOOL(MPI_T_event_get_index, const char* name, int* index) {
  throw Refusal{name == nullptr || index == nullptr ? MPI_T_ERR_INVALID : MPI_T_ERR_INVALID_NAME};
}

#define WEFT_UNNAMED(z, index, name) decltype(parameter_of<index>(::name))
#define WEFT_REFUSED(name, arity, code)                                 \
  WEFT_MPI_PLAIN(int, name, BOOST_PP_ENUM(arity, WEFT_UNNAMED, name)) { \
    return when_initialized([] { throw Refusal{code}; });               \
  }

WEFT_REFUSED(MPI_T_source_get_info, 9, MPI_T_ERR_INVALID_INDEX)
WEFT_REFUSED(MPI_T_source_get_timestamp, 2, MPI_T_ERR_INVALID_INDEX)
WEFT_REFUSED(MPI_T_event_get_info, 12, MPI_T_ERR_INVALID_INDEX)
WEFT_REFUSED(MPI_T_event_handle_alloc, 4, MPI_T_ERR_INVALID_INDEX)
WEFT_REFUSED(MPI_T_event_handle_set_info, 2, MPI_T_ERR_INVALID_HANDLE)
WEFT_REFUSED(MPI_T_event_handle_get_info, 2, MPI_T_ERR_INVALID_HANDLE)
WEFT_REFUSED(MPI_T_event_register_callback, 5, MPI_T_ERR_INVALID_HANDLE)
WEFT_REFUSED(MPI_T_event_callback_set_info, 3, MPI_T_ERR_INVALID_HANDLE)
WEFT_REFUSED(MPI_T_event_callback_get_info, 3, MPI_T_ERR_INVALID_HANDLE)
WEFT_REFUSED(MPI_T_event_handle_free, 3, MPI_T_ERR_INVALID_HANDLE)
WEFT_REFUSED(MPI_T_event_set_dropped_handler, 2, MPI_T_ERR_INVALID_HANDLE)
WEFT_REFUSED(MPI_T_event_read, 3, MPI_T_ERR_INVALID_HANDLE)
WEFT_REFUSED(MPI_T_event_copy, 2, MPI_T_ERR_INVALID_HANDLE)
WEFT_REFUSED(MPI_T_event_get_timestamp, 2, MPI_T_ERR_INVALID_HANDLE)
WEFT_REFUSED(MPI_T_event_get_source, 2, MPI_T_ERR_INVALID_HANDLE)

#undef WEFT_REFUSED
#undef WEFT_UNNAMED

}  // namespace weft::mpi::tools
