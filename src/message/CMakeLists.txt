weft_layer(message
  SOURCES admission.cpp matcher.cpp messenger.cpp receiving.cpp remote_access.cpp
          request_pool.cpp sending.cpp
  USES weft_remote)
