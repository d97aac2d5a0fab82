weft_layer(endpoint SOURCES backlog.cpp endpoint.cpp endpoint_table.cpp USES weft_transport)
