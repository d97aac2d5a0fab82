weft_layer(base SOURCES error.cpp USES fmt::fmt Boost::headers Threads::Threads)
