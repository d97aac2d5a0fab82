weft_layer(rma
  SOURCES access.cpp atomic.cpp descriptor.cpp exposed.cpp fork_snapshot.cpp heap.cpp origin.cpp
          region.cpp region_table.cpp shared_heap.cpp shared_regions.cpp target.cpp
  USES weft_endpoint)
