weft_layer(zero_copy
  SOURCES callback_queue.cpp dispatcher.cpp exposed_buffer.cpp outbox.cpp receive_state.cpp
          registration.cpp rpc.cpp send_state.cpp shared_table.cpp transfers.cpp
  USES weft_comm)
