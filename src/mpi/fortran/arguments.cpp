#include "mpi/fortran/arguments.hpp"

namespace weft::mpi::fortran {
namespace {

/// Those that a rank receives from, and those that it sends to.
std::pair<int, int> count_neighbours(MPI_Comm comm) {
  int kind = MPI_UNDEFINED;
  int sources = 0;
  int destinations = 0;
  int other = 0;
  PMPI_Topo_test(comm, &kind);
  if (kind == MPI_CART) {
    PMPI_Cartdim_get(comm, &other);
    sources = destinations = 2 * other;
  } else if (kind == MPI_GRAPH) {
    PMPI_Comm_rank(comm, &other);
    PMPI_Graph_neighbors_count(comm, other, &sources);
    destinations = sources;
  } else if (kind == MPI_DIST_GRAPH) {
    PMPI_Dist_graph_neighbors_count(comm, &sources, &destinations, &other);
  }
  return {sources, destinations};
}

}  // namespace

int count_peers(const int* comm, void* buffer) {
  int is_inter = 0;
  int size = 0;
  if (buffer_at(buffer) == MPI_IN_PLACE ||
      PMPI_Comm_test_inter(handle<MPI_Comm>(comm), &is_inter) != MPI_SUCCESS) {
    return 0;
  }
  (is_inter != 0 ? PMPI_Comm_remote_size : PMPI_Comm_size)(handle<MPI_Comm>(comm), &size);
  return size;
}

int count_send_neighbours(const int* comm) {
  return count_neighbours(handle<MPI_Comm>(comm)).second;
}
int count_recv_neighbours(const int* comm) {
  return count_neighbours(handle<MPI_Comm>(comm)).first;
}

Text::Text(const char* given, int length, Trim trim) : own_{given, room_for(length)} {
  own_.erase(own_.find_last_not_of(' ') + 1);
  if (trim == Trim::both_ends) own_.erase(0, own_.find_first_not_of(' '));
}

// No string that MPI gives is longer, whatever length the program claims for its own.
TextOut::TextOut(char* given, int length)
    : given_{given, room_for(length)},
      own_(std::max({MPI_MAX_LIBRARY_VERSION_STRING, MPI_MAX_PORT_NAME, MPI_MAX_INFO_VAL}) + 1,
           ' ') {}

TextOut::~TextOut() {
  const std::size_t length = own_.find('\0');
  if (length == std::string::npos) return;
  std::ranges::fill(given_, ' ');
  own_.copy(given_.data(), std::min(length, given_.size()));
}

}  // namespace weft::mpi::fortran
