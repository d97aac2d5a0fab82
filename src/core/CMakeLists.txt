weft_layer(core
  SOURCES
    activation.cpp
    agreement.cpp
    awaiting.cpp
    callbacks.cpp
    checks.cpp
    collectives.cpp
    communicator.cpp
    construction.cpp
    crowding.cpp
    entering.cpp
    exchange.cpp
    graph.cpp
    grid.cpp
    job.cpp
    leaving.cpp
    memory_pool.cpp
    messages.cpp
    offloading.cpp
    partitioned.cpp
    placing.cpp
    probing.cpp
    registry.cpp
    requests.cpp
    runtime.cpp
    tracing.cpp
  USES weft_watch)
if(WEFT_WITH_LIBFABRIC)
  target_sources(weft_core PRIVATE network.cpp)
else()
  target_sources(weft_core PRIVATE without_network.cpp)
endif()
add_subdirectory(lending)
add_subdirectory(window)
