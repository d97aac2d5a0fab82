weft_layer(message
  SOURCES admission.cpp matcher.cpp messenger.cpp receiving.cpp request_pool.cpp sending.cpp
  USES weft_transport)
