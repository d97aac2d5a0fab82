weft_layer(core
  SOURCES
    agreement.cpp
    collectives.cpp
    communicator.cpp
    construction.cpp
    exchange.cpp
    graph.cpp
    grid.cpp
    job.cpp
    messages.cpp
    probing.cpp
    registry.cpp
    requests.cpp
    runtime.cpp
  USES weft_engine)
