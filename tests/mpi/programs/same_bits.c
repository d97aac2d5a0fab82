/* Makes each reduction in each form of call, on private and on pool buffers, and fails unless all
 * give the same bits. Rank 0 prints a hash of all ranks' results. */
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { allreduce, reduce, scan, exscan, reduce_scatter_block, kinds };
enum { blocking, nonblocking, persistent, forms };

static int rank, ranks;

#define CALL(name, iname, ...)                                \
  (form == blocking ? MPI_##name(__VA_ARGS__, MPI_COMM_WORLD) \
   : form == nonblocking                                      \
       ? MPI_##iname(__VA_ARGS__, MPI_COMM_WORLD, &request)   \
       : MPI_##name##_init(__VA_ARGS__, MPI_COMM_WORLD, MPI_INFO_NULL, &request))

static void sum(int kind, int form, const float* in, float* out, int count) {
  MPI_Request request = MPI_REQUEST_NULL;
  if (kind == allreduce) CALL(Allreduce, Iallreduce, in, out, count, MPI_FLOAT, MPI_SUM);
  if (kind == reduce) CALL(Reduce, Ireduce, in, out, count, MPI_FLOAT, MPI_SUM, ranks / 2);
  if (kind == scan) CALL(Scan, Iscan, in, out, count, MPI_FLOAT, MPI_SUM);
  if (kind == exscan) CALL(Exscan, Iexscan, in, out, count, MPI_FLOAT, MPI_SUM);
  if (kind == reduce_scatter_block) {
    CALL(Reduce_scatter_block, Ireduce_scatter_block, in, out, count / ranks, MPI_FLOAT, MPI_SUM);
  }
  if (form == persistent) MPI_Start(&request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  if (form == persistent) MPI_Request_free(&request);
}

/* The operands are of such different sizes that other brackets round differently somewhere. */
static unsigned hash_of_sum(int kind, int form, int count, int is_pooled) {
  const size_t bytes = 2 * sizeof(float) * count;
  float* in = is_pooled ? NULL : malloc(bytes);
  if (is_pooled) MPI_Alloc_mem(bytes, MPI_INFO_NULL, &in);
  memset(in, 0, bytes);
  srand(rank + 1);
  for (int i = 0; i < count; ++i) in[i] = ldexpf(rand() % (1 << 24) - (1 << 23), rand() % 12);
  sum(kind, form, in, in + count, count);
  unsigned hash = 0;
  for (size_t i = 0; i < bytes; ++i) hash = hash * 31 + ((unsigned char*)in)[i];
  is_pooled ? (void)MPI_Free_mem(in) : free(in);
  return hash;
}

int main(void) {
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  unsigned own = 0;
  for (int kind = 0; kind < kinds; ++kind) {
    for (int count = 41; count < 400000; count *= 9) {
      const unsigned first = hash_of_sum(kind, blocking, count, 0);
      for (int variant = 1; variant < 2 * forms; ++variant) {
        if (hash_of_sum(kind, variant / 2, count, variant % 2) == first) continue;
        fprintf(stderr, "variant %d of kind %d differs for %d\n", variant, kind, count);
        MPI_Abort(MPI_COMM_WORLD, 1);
      }
      own = own * 31 + first;
    }
  }
  unsigned all = 0;
  MPI_Reduce(&own, &all, 1, MPI_UNSIGNED, MPI_BXOR, 0, MPI_COMM_WORLD);
  if (rank == 0) printf("%x\n", all);
  return MPI_Finalize();
}
