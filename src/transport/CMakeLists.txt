weft_layer(transport
  SOURCES jittery_transport.cpp match_layout.cpp mixed_transport.cpp
          shm/bank.cpp shm/copier.cpp shm/copy_loops.cpp shm/cross_memory.cpp
          shm/mapped_memory.cpp shm/node.cpp
          shm/peer_memory.cpp shm/shared_file.cpp shm/shared_stores.cpp shm/shm_transport.cpp
  USES weft_boot weft_data weft_plan)

if(WEFT_WITH_LIBFABRIC)
  target_sources(weft_transport PRIVATE
    fabric/choice.cpp fabric/device.cpp fabric/domain.cpp fabric/endpoint.cpp
    fabric/fabric.cpp fabric/fabric_link.cpp fabric/fabric_transport.cpp fabric/frame.cpp
    fabric/inbox.cpp fabric/library.cpp fabric/open_device.cpp fabric/outbox.cpp
    fabric/bad_buffer.cpp fabric/registration_cache.cpp fabric/subnet.cpp fabric/transfers.cpp
    fabric/knock.cpp fabric/layout_choice.cpp fabric/tagged_link.cpp fabric/tagged_port.cpp
    fabric/card_atomics.cpp fabric/card_counters.cpp fabric/card_slots.cpp
    fabric/deferred_batch.cpp fabric/fabric_card.cpp)
  target_include_directories(weft_transport SYSTEM PUBLIC ${libfabric_INCLUDE_DIRS})
  target_compile_definitions(weft_transport PRIVATE LIBFABRIC_LIBRARY_DIR="${libfabric_LIBDIR}")
endif()
