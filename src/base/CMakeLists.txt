weft_layer(base
  SOURCES assertion.cpp backoff.cpp context_lock.cpp descriptor_watch.cpp doorbell.cpp error.cpp
          file_offer.cpp installation.cpp local_socket.cpp log.cpp online_tuner.cpp
          resource_limits.cpp setting_reader.cpp setting_sources.cpp settings.cpp thread_pool.cpp
          version.cpp write_all.cpp
  USES fmt::fmt Boost::headers Threads::Threads tomlplusplus::tomlplusplus ${CMAKE_DL_LIBS}
       nlohmann_json::nlohmann_json)
# Newer versions of fmt leave fmt::format out of fmt/core.h otherwise. In older ones, fmt/format.h
# would slow every unit down.
target_compile_definitions(weft_base PUBLIC FMT_DEPRECATED_HEAVY_CORE)
target_compile_definitions(weft_base PUBLIC WEFT_ASSERTIONS=$<BOOL:${WEFT_ASSERTIONS}>)
set_source_files_properties(version.cpp PROPERTIES
                            COMPILE_DEFINITIONS WEFT_VERSION="${PROJECT_VERSION}")
