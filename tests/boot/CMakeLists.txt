weft_unit_test(boot_test SOURCES group_test.cpp pmi_test.cpp USES weft_boot)
