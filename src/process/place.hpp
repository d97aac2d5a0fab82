// What the environment says about this process's place in a job. A launcher that was started by
// another hands on the outer launcher's variables, so some of them may be stale.
#pragma once

#include <variant>

#include "process/process.hpp"

namespace weft::impl {

struct NoPlace {};

struct PmiPlace {
  int socket;
  Process self;
  int size;
};

struct PmixPlace {};

using Place = std::variant<NoPlace, PmiPlace, PmixPlace>;

/// Throws where a launcher has started many tasks and gives them no way to meet: running on would
/// give many jobs of one that look like one job.
Place find_place();

/// The socket that a PMI-1 launcher offers, until it is joined, or -1. It does not allocate.
int offered_pmi_socket();

/// Throws under torchrun, unless the PMIx job has as many tasks as torchrun has workers. The
/// workers of one torchrun all inherit the place of its task.
void require_task_for_each_worker(int tasks);

/// A place belongs to one process. After this, programs that it starts are jobs of their own.
void keep_from_children(const Place& place);

}  // namespace weft::impl
