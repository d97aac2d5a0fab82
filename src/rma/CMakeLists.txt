weft_layer(rma
  SOURCES access.cpp descriptor.cpp exposed.cpp fork_snapshot.cpp heap.cpp in_node.cpp origin.cpp
          region.cpp region_table.cpp shared_regions.cpp target.cpp update.cpp
  USES weft_endpoint)
