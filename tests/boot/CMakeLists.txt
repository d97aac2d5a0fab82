weft_unit_test(boot_test SOURCES group_test.cpp pmi_test.cpp USES weft_boot)

if(NOT runs_jobs)
  return()
endif()
weft_unit_test(start_test SOURCES start_test.cpp USES shell_test weft_boot)
