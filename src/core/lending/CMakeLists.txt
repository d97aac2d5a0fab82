target_sources(weft_core PRIVATE
  dispatcher.cpp errands.cpp exposed_buffer.cpp loan.cpp post.cpp reception.cpp registration.cpp
  relay.cpp shared_table.cpp transfers.cpp)
