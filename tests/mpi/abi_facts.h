/* A number that an MPI header fixes: a constant, a handle, a size or an offset. */
#pragma once

struct AbiFact {
  const char* name;
  long long value;
};
