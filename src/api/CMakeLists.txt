add_library(weft_api OBJECT
  collectives.cpp combiner.cpp communicator.cpp dispatcher.cpp edge.cpp exposure.cpp file.cpp
  job.cpp layout.cpp memory.cpp messages.cpp operand.cpp own_collective.cpp promise.cpp recovery.cpp
  request.cpp sparse.cpp transfer.cpp)
target_link_libraries(weft_api PUBLIC weft_runtime weft_verifier)
