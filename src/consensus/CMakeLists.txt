weft_layer(consensus
  SOURCES agreement.cpp agreements.cpp
  USES weft_endpoint)
