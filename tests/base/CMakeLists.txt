weft_unit_test(settings_test SOURCES settings_test.cpp USES weft_base)
target_compile_definitions(settings_test PRIVATE
                           SETTINGS_PAGE="${PROJECT_SOURCE_DIR}/docs/settings.md")
weft_unit_test(descriptor_watch_test SOURCES descriptor_watch_test.cpp USES weft_base)
weft_unit_test(crew_test SOURCES crew_test.cpp USES weft_base)
