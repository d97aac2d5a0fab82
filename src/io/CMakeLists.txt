weft_layer(io
  SOURCES collective_buffer.cpp direct.cpp file.cpp file_access.cpp file_view.cpp forwarding.cpp
          io_thread.cpp local_file.cpp peers.cpp shared_words.cpp two_phase.cpp
  USES weft_zero_copy)
