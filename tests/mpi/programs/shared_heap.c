/* For two ranks under --shared-heap: long blocks are in the node's file, and behave as malloc's do.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "node_memory.h"

static int is_all(const unsigned char* bytes, size_t size, int value) {
  return size == 0 || (bytes[0] == value && memcmp(bytes, bytes + 1, size - 1) == 0);
}

static int is_shared(const void* block) {
  FILE* maps = fopen("/proc/self/maps", "r");
  int found = 0;
  for (char line[512]; fgets(line, sizeof line, maps);) {
    uintptr_t start = 0, end = 0;
    sscanf(line, "%lx-%lx", &start, &end);
    if ((uintptr_t)block - start < end - start) found = strstr(line, "memfd:weft") != NULL;
  }
  fclose(maps);
  return found;
}

static int is_in_core_dumps(const void* block) {
  FILE* maps = fopen("/proc/self/smaps", "r");
  int is_inside = 0, found = 0;
  for (char line[512]; fgets(line, sizeof line, maps);) {
    uintptr_t start = 0, end = 0;
    if (sscanf(line, "%lx-%lx ", &start, &end) == 2)
      is_inside = (uintptr_t)block - start < end - start;
    if (is_inside && strncmp(line, "VmFlags:", 8) == 0) found = strstr(line, " dd") == NULL;
  }
  fclose(maps);
  return found;
}

static void check_homes(void* from_before) {
  void* small = malloc(1000);
  void* large = malloc(mib);
  REQUIRE(!is_shared(small) && is_shared(large) && !is_shared(from_before));
  REQUIRE(is_shared(small = realloc(small, mib)) && malloc_usable_size(large) >= mib);
  REQUIRE(is_in_core_dumps(large));
  free(small);
  free(large);
  free(realloc(from_before, 2 * mib));
  volatile size_t too_much = SIZE_MAX / 2;
  REQUIRE(malloc(too_much) == NULL && errno == ENOMEM && calloc(too_much, 4) == NULL);
}

static void check_alignments(void) {
  for (size_t alignment = 8; alignment <= 4 * mib; alignment *= 4) {
    void* blocks[3] = {aligned_alloc(alignment, 4 * mib), memalign(alignment, 100000)};
    REQUIRE(posix_memalign(&blocks[2], alignment, 50000) == 0);
    for (int i = 0; i < 3; ++i) {
      REQUIRE(is_shared(blocks[i]) && (uintptr_t)blocks[i] % alignment == 0);
      free(blocks[i]);
    }
  }
  void* block = NULL;
  REQUIRE(posix_memalign(&block, 24, mib) == EINVAL);
}

/* Each block is full of its own byte, so one that overlaps another or loses data shows. */
static void* churn(void* first_value) {
  unsigned seed = (unsigned)(uintptr_t)first_value;
  unsigned char* blocks[16] = {0};
  size_t sizes[16] = {0};
  for (int step = 0; step < 1500; ++step) {
    const int i = rand_r(&seed) % 16, value = (int)(uintptr_t)first_value + i;
    const size_t size = 1 + rand_r(&seed) % (1 << (12 + rand_r(&seed) % 9));
    REQUIRE(is_all(blocks[i], sizes[i], value));
    if (rand_r(&seed) % 2 == 0) {
      blocks[i] = realloc(blocks[i], size);
      REQUIRE(is_all(blocks[i], size < sizes[i] ? size : sizes[i], value));
    } else {
      free(blocks[i]);
      REQUIRE(is_all(blocks[i] = calloc(size, 1), size, 0));
    }
    memset(blocks[i], value, sizes[i] = size);
  }
  for (int i = 0; i < 16; ++i) free(blocks[i]);
  return NULL;
}

static void check_pages_come_and_go(void) {
  const long before = shared_bytes();
  unsigned char* block = calloc(300, mib);
  void* fence = malloc(200 * mib);
  REQUIRE(shared_bytes() < before + 8 * mib);
  memset(block + 100 * mib, 7, 100 * mib);
  block = realloc(block, 600 * mib);
  REQUIRE(is_all(block + 100 * mib, 100 * mib, 7) && shared_bytes() < before + 110 * mib);
  free(block);
  free(fence);
  REQUIRE(shared_bytes() < before + 8 * mib);
}

static void check_fork(void) {
  unsigned char* block = memset(malloc(mib), 1, mib);
  const pid_t child = fork();
  if (child == 0) {
    usleep(20000);
    const int has_snapshot = is_all(block, mib, 1);
    block = realloc(memset(block, 3, mib), 100 * mib);
    churn((void*)1);
    _exit(has_snapshot && is_all(block, mib, 3) && !is_shared(block) ? 0 : 1);
  }
  memset(block, 2, mib);
  int status = -1;
  REQUIRE(waitpid(child, &status, 0) == child && status == 0 && is_all(block, mib, 2));
  free(block);
}

/* Pages that a peer has mapped are given back, and come again with other contents. */
static void check_messages(int rank) {
  for (int round = 1; round <= 4; ++round) {
    const int size = round % 2 == 0 ? 80 * mib : mib;
    unsigned char* outgoing = memset(malloc(size), round + 10 * rank, size);
    unsigned char* incoming = malloc(size);
    MPI_Sendrecv(outgoing, size, MPI_BYTE, 1 - rank, 0, incoming, size, MPI_BYTE, 1 - rank, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    REQUIRE(is_all(incoming, size, round + 10 * (1 - rank)));
    MPI_Allreduce(MPI_IN_PLACE, incoming, size, MPI_UNSIGNED_CHAR, MPI_SUM, MPI_COMM_WORLD);
    REQUIRE(is_all(incoming, size, 2 * round + 10));
    free(outgoing);
    free(incoming);
  }
}

int main(void) {
  void* const from_before = malloc(mib);
  int rank = 0;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 0) check_pages_come_and_go();
  MPI_Barrier(MPI_COMM_WORLD);
  check_homes(from_before);
  check_alignments();
  pthread_t thread;
  pthread_create(&thread, NULL, churn, (void*)100);
  check_fork();
  churn((void*)1);
  pthread_join(thread, NULL);
  check_messages(rank);
  unsigned char* const kept = memset(malloc(mib), 5, mib);
  MPI_Finalize();
  puts(is_all(kept, mib, 5) ? "kept" : "lost");
  free(realloc(kept, 2 * mib));
  return 0;
}
