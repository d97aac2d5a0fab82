weft_layer(remote
  SOURCES access.cpp courier.cpp descriptor.cpp exposed.cpp exposures.cpp fork_snapshot.cpp
          guards.cpp heap.cpp in_node.cpp operations.cpp origin.cpp owner.cpp update.cpp
  USES weft_transport)
