// Reading and setting the fields of a status.
#include "mpi/status.hpp"

#include "mpi/entry.hpp"

namespace weft::mpi {

WEFT_MPI(MPI_Test_cancelled, const MPI_Status* status, int& flag) {
  flag = abi::is_cancelled(given_status(status));
}

WEFT_MPI(MPI_Status_set_cancelled, MPI_Status* status, int flag) {
  MPI_Status& given = given_status(status);
  abi::set_outcome(given, abi::bytes_in(given), flag != 0);
}

WEFT_MPI(MPI_Status_get_source, const MPI_Status* status, int& source) {
  source = given_status(status).MPI_SOURCE;
}

WEFT_MPI(MPI_Status_get_tag, const MPI_Status* status, int& tag) {
  tag = given_status(status).MPI_TAG;
}

WEFT_MPI(MPI_Status_get_error, const MPI_Status* status, int& error) {
  error = given_status(status).MPI_ERROR;
}

WEFT_MPI(MPI_Status_set_source, MPI_Status* status, int source) {
  given_status(status).MPI_SOURCE = source;
}

WEFT_MPI(MPI_Status_set_tag, MPI_Status* status, int tag) { given_status(status).MPI_TAG = tag; }

WEFT_MPI(MPI_Status_set_error, MPI_Status* status, int error) {
  given_status(status).MPI_ERROR = error;
}

}  // namespace weft::mpi
