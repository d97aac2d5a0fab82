add_library(weft_api OBJECT
  alarm.cpp block_list.cpp callbacks.cpp collectives.cpp combiner.cpp communicator.cpp draft.cpp
  edge.cpp grid.cpp job.cpp layout.cpp messages.cpp operand.cpp own_collective.cpp request.cpp)
target_link_libraries(weft_api PUBLIC weft_core weft_verifier)
