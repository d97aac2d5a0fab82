target_sources(weft_core PRIVATE
  active_target.cpp
  channel.cpp
  creation.cpp
  mailbox.cpp
  operations.cpp
  passive_target.cpp
  regions.cpp
  relay.cpp
  relayed_operations.cpp
  segment.cpp
  server.cpp)
