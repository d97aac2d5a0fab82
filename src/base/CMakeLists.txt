weft_layer(base
  SOURCES backoff.cpp doorbell.cpp error.cpp file_descriptor.cpp file_offer.cpp installation.cpp
          local_socket.cpp log.cpp online_tuner.cpp setting_reader.cpp socket.cpp
  USES fmt::fmt Boost::headers Threads::Threads tomlplusplus::tomlplusplus ${CMAKE_DL_LIBS}
       nlohmann_json::nlohmann_json)
# Newer versions of fmt leave fmt::format out of fmt/core.h otherwise. In older ones, fmt/format.h
# would slow every unit down.
target_compile_definitions(weft_base PUBLIC FMT_DEPRECATED_HEAVY_CORE)
target_compile_definitions(weft_base PUBLIC WEFT_ASSERTIONS=$<BOOL:${WEFT_ASSERTIONS}>)
target_compile_definitions(weft_base PUBLIC WEFT_VERSION="${PROJECT_VERSION}")
