add_library(weft_api OBJECT
  alarm.cpp callbacks.cpp collectives.cpp combiner.cpp communicator.cpp dispatcher.cpp
  edge.cpp exposure.cpp grid.cpp job.cpp layout.cpp memory.cpp messages.cpp operand.cpp
  own_collective.cpp request.cpp transfer.cpp)
target_link_libraries(weft_api PUBLIC weft_runtime weft_verifier)
