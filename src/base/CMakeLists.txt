weft_layer(base
  SOURCES backoff.cpp contest.cpp descriptor_watch.cpp doorbell.cpp error.cpp installation.cpp
          log.cpp setting_reader.cpp setting_sources.cpp settings.cpp version.cpp write_all.cpp
  USES fmt::fmt Boost::headers Threads::Threads tomlplusplus::tomlplusplus ${CMAKE_DL_LIBS})
set_source_files_properties(version.cpp PROPERTIES
                            COMPILE_DEFINITIONS WEFT_VERSION="${PROJECT_VERSION}")
