weft_layer(transport
  SOURCES choice.cpp device.cpp jittery_transport.cpp joined_network.cpp match_layout.cpp
          mixed_transport.cpp shm/bank.cpp shm/channel.cpp shm/cma.cpp shm/doorbells.cpp
          shm/mapped_memory.cpp shm/node.cpp shm/peer_memory.cpp shm/shared_file.cpp
          shm/shm_transport.cpp tcp/connector.cpp tcp/framing.cpp tcp/link.cpp
          tcp/tcp_transport.cpp whereabouts.cpp
  USES weft_process weft_data weft_plan weft_trace)

if(WEFT_WITH_LIBFABRIC)
  target_sources(weft_transport PRIVATE
    ofi/bad_buffer.cpp ofi/deferred_batch.cpp ofi/device.cpp ofi/domain.cpp ofi/fabric.cpp
    ofi/fabric_card.cpp ofi/fabric_connection.cpp ofi/fabric_transport.cpp ofi/frame.cpp
    ofi/library.cpp ofi/ofi_endpoint.cpp ofi/registration_cache.cpp ofi/tagged_port.cpp
    ofi/transfers.cpp)
  target_include_directories(weft_transport SYSTEM PUBLIC ${libfabric_INCLUDE_DIRS})
  target_compile_definitions(weft_transport PRIVATE LIBFABRIC_LIBRARY_DIR="${libfabric_LIBDIR}")
endif()
