weft_layer(message
  SOURCES admission.cpp credit.cpp leaving.cpp losing.cpp matcher.cpp messenger.cpp receiving.cpp
          remote_access.cpp provider_matcher.cpp request_pool.cpp routing.cpp sending.cpp
  USES weft_remote)
