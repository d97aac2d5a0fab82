weft_unit_test(settings_test SOURCES settings_test.cpp USES weft_base)
target_compile_definitions(settings_test PRIVATE
                           SETTINGS_PAGE="${PROJECT_SOURCE_DIR}/docs/settings.md")
weft_unit_test(base_test
  SOURCES file_offer_test.cpp online_tuner_test.cpp own_thread_test.cpp poll_set_test.cpp
          thread_pool_test.cpp
  USES weft_base)
