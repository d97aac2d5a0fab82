weft_layer(core
  SOURCES
    agreement.cpp
    collectives.cpp
    communicator.cpp
    construction.cpp
    crowding.cpp
    exchange.cpp
    graph.cpp
    grid.cpp
    job.cpp
    messages.cpp
    network.cpp
    probing.cpp
    registry.cpp
    requests.cpp
    runtime.cpp
  USES weft_engine)
