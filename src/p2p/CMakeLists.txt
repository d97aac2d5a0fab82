weft_layer(p2p
  SOURCES eager_streams.cpp failure_state.cpp failures.cpp flow_control.cpp matcher.cpp point_to_point.cpp provider_matcher.cpp
          rendezvous.cpp request_pool.cpp
  USES weft_endpoint)
