weft_layer(zero_copy
  SOURCES callback_queue.cpp dispatcher.cpp exposed_buffer.cpp memory_pool.cpp message_layer.cpp
          receive_state.cpp registration.cpp send_state.cpp shared_table.cpp third_party.cpp
          transfers.cpp
  USES weft_comm)
