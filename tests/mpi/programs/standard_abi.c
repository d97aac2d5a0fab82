/* A program for the standard ABI, written without any mpi.h: its values are those of MPI 5.0. It
 * prints what is wrong, and at last the library's version. */
#include <stdint.h>
#include <stdio.h>

typedef struct Opaque* Handle;
typedef struct {
  int source, tag, error, internal[5];
} Status;

#define HANDLE(value) ((Handle)(intptr_t)(value))
#define WORLD HANDLE(0x101)
#define INT HANDLE(0x209)
enum { any_source = -1, any_tag = -2, proc_null = -3, thread_multiple = 4096, err_truncate = 15 };

int MPI_Init_thread(int*, char***, int, int*);
int MPI_Finalize(void);
int MPI_Abi_get_version(int*, int*);
int MPI_Get_library_version(char*, int*);
int MPI_Comm_rank(Handle, int*);
int MPI_Comm_size(Handle, int*);
int MPI_Comm_dup(Handle, Handle*);
int MPI_Comm_free(Handle*);
int MPI_Comm_toint(Handle);
Handle MPI_Comm_fromint(int);
int MPI_Comm_set_errhandler(Handle, Handle);
int MPI_Comm_create_keyval(void*, void*, int*, void*);
int MPI_Comm_set_attr(Handle, int, void*);
int MPI_Comm_get_attr(Handle, int, void*, int*);
int MPI_Allreduce(const void*, void*, int, Handle, Handle, Handle);
int MPI_Isend(const void*, int, Handle, int, int, Handle, Handle*);
int MPI_Recv(void*, int, Handle, int, int, Handle, Status*);
int MPI_Wait(Handle*, Status*);
int MPI_Get_count(const Status*, Handle, int*);
int MPI_Error_class(int, int*);

#define EXPECT(condition) \
  if (!(condition)) printf("line %d: not %s\n", __LINE__, #condition)

static void check_messages(Handle comm, int rank) {
  Status status;
  Handle request;
  int pair[2] = {rank, rank};
  int found = 0;
  MPI_Isend(&rank, 1, INT, rank, 5, comm, &request);
  MPI_Recv(pair, 2, INT, any_source, any_tag, comm, &status);
  MPI_Wait(&request, NULL);
  MPI_Get_count(&status, INT, &found);
  EXPECT(status.source == rank && status.tag == 5 && found == 1 && request == HANDLE(0x180));

  MPI_Recv(pair, 2, INT, proc_null, 0, comm, &status);
  EXPECT(status.source == proc_null && status.tag == any_tag);

  MPI_Comm_set_errhandler(comm, HANDLE(0x143));
  MPI_Isend(pair, 2, INT, rank, 0, comm, &request);
  MPI_Error_class(MPI_Recv(&found, 1, INT, rank, 0, comm, NULL), &found);
  MPI_Wait(&request, NULL);
  EXPECT(found == err_truncate);
}

int main(void) {
  static char version[8192];
  int rank, size, key, first, second;
  int* value = NULL;
  Handle copy;
  MPI_Init_thread(NULL, NULL, thread_multiple, &first);
  MPI_Abi_get_version(&first, &second);
  EXPECT(first == 1 && second == 0);
  MPI_Comm_rank(WORLD, &rank);
  MPI_Comm_size(WORLD, &size);

  first = 1;
  MPI_Allreduce(/* in place */ (void*)1, &first, 1, INT, /* sum */ HANDLE(0x21), WORLD);
  EXPECT(first == size);

  MPI_Comm_create_keyval(/* duplicate */ (void*)1, NULL, &key, NULL);
  MPI_Comm_set_attr(WORLD, key, &size);
  MPI_Comm_dup(WORLD, &copy);
  MPI_Comm_get_attr(copy, key, (void*)&value, &first);
  EXPECT(value == &size && (intptr_t)copy > 4095);
  MPI_Comm_get_attr(WORLD, /* the greatest tag */ 501, (void*)&value, &first);
  EXPECT(*value >= 32767);
  EXPECT(MPI_Comm_toint(WORLD) == 0x101 && MPI_Comm_fromint(MPI_Comm_toint(copy)) == copy);

  check_messages(copy, rank);
  MPI_Comm_free(&copy);
  EXPECT(copy == HANDLE(0x100));
  MPI_Get_library_version(version, &first);
  printf("%.4s\n", version);
  return MPI_Finalize();
}
