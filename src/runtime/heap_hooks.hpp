// Serves the long blocks of `malloc` from the node's file, under --shared-heap.
#pragma once

namespace weft::impl {

class Node;

/// Says whether this process was started with a shared heap. If so, that serves from now on, until
/// the process ends.
bool attach_shared_heap(Node& node);

}  // namespace weft::impl
