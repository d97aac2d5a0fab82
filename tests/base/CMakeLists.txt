weft_unit_test(settings_test SOURCES settings_test.cpp USES weft_base)
target_compile_definitions(settings_test PRIVATE
                           SETTINGS_PAGE="${PROJECT_SOURCE_DIR}/docs/settings.md")
weft_unit_test(base_test
  SOURCES thread_pool_test.cpp descriptor_watch_test.cpp file_offer_test.cpp
          online_tuner_test.cpp own_thread_test.cpp
  USES weft_base)
