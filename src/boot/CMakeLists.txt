weft_layer(boot
  SOURCES launcher.cpp pmi_client.cpp pmi_line.cpp process_mapping.cpp
  USES weft_base)
