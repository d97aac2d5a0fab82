weft_unit_test(pmi_test SOURCES pmi_test.cpp USES weft_boot)
