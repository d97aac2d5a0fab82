weft_layer(transport
  SOURCES shm/bank.cpp shm/cross_memory.cpp shm/node.cpp shm/shared_file.cpp shm/shm_transport.cpp
  USES weft_boot weft_data weft_plan)
