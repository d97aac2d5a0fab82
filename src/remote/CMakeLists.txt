weft_layer(remote
  SOURCES access.cpp courier.cpp descriptor.cpp exposures.cpp guards.cpp heap.cpp
          origin.cpp owner.cpp
  USES weft_transport)
