// Uses what the ABIs encode differently, with ranks that may have another.
#include <mpi.h>
#include <stdio.h>
#include <string.h>

#define EXPECT(holds) ((holds) ? 0 : printf("wrong in line %d\n", __LINE__))

static int rank, size;

static void check_messages(MPI_Comm ring) {
  int before = 0, after = 0, got = -1, count = 0, class = 0;
  MPI_Status status;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Cart_shift(ring, 0, 1, &before, &after);
  EXPECT((before == MPI_PROC_NULL) == (rank == 0));
  MPI_Isend(&rank, 1, MPI_INT, after, 7, ring, &request);
  MPI_Recv(&got, 1, MPI_INT, rank == 0 ? before : MPI_ANY_SOURCE, MPI_ANY_TAG, ring, &status);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Get_count(&status, MPI_INT, &count);
  EXPECT(status.MPI_SOURCE == before && count == (rank > 0) && got == rank - 1);
  EXPECT(request == MPI_REQUEST_NULL);
  MPI_Comm_set_errhandler(ring, MPI_ERRORS_RETURN);
  MPI_Error_class(MPI_Send(&rank, 1, MPI_INT, size, 0, ring), &class);
  EXPECT(class == MPI_ERR_RANK);
}

static void check_window_and_file(MPI_Comm ring) {
  int* sum = NULL;
  int first = -1;
  MPI_Win window = MPI_WIN_NULL;
  MPI_File file = MPI_FILE_NULL;
  MPI_Win_allocate(sizeof(int), sizeof(int), MPI_INFO_NULL, ring, (void*)&sum, &window);
  *sum = 0;
  MPI_Win_fence(MPI_MODE_NOPRECEDE, window);
  MPI_Accumulate(&rank, 1, MPI_INT, 0, 0, 1, MPI_INT, MPI_SUM, window);
  MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
  EXPECT(*sum == (rank == 0 ? size * (size - 1) / 2 : 0));
  MPI_Win_free(&window);
  MPI_File_open(ring, "ranks", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
  MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
  MPI_File_write_ordered(file, &rank, 1, MPI_INT, MPI_STATUS_IGNORE);
  MPI_File_seek_shared(file, 0, MPI_SEEK_SET);
  MPI_File_read_ordered(file, &first, 1, MPI_INT, MPI_STATUS_IGNORE);
  MPI_File_close(&file);
  EXPECT(first == rank && file == MPI_FILE_NULL);
}

int main(void) {
  char version[MPI_MAX_LIBRARY_VERSION_STRING];
  const int is_periodic = 0;
  int length = 0;
  double one = 1;
  MPI_Comm ring = MPI_COMM_NULL;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Get_library_version(version, &length);
  EXPECT(strstr(version, "Weft") != NULL);
  MPI_Cart_create(MPI_COMM_WORLD, 1, &size, &is_periodic, 0, &ring);
  MPI_Allreduce(MPI_IN_PLACE, &one, 1, MPI_DOUBLE, MPI_SUM, ring);
  EXPECT(one == size);
  check_messages(ring);
  check_window_and_file(ring);
  MPI_Comm_free(&ring);
  printf("%d of %d\n", rank, size);
  return MPI_Finalize();
}
