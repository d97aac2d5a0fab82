weft_layer(remote
  SOURCES access.cpp courier.cpp descriptor.cpp exposures.cpp guards.cpp mapped_memory.cpp
          origin.cpp owner.cpp
  USES weft_transport)
