weft_layer(endpoint SOURCES assisted_copies.cpp backlog.cpp endpoint.cpp endpoint_table.cpp message_layer.cpp transfer.cpp
           USES weft_trace weft_transport)
