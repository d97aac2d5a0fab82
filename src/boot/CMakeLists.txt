weft_layer(boot
  SOURCES group.cpp launcher.cpp pmi_client.cpp pmi_line.cpp process_mapping.cpp terms.cpp
  USES weft_base)
