covey_library(wire SOURCES handshake.cpp path.cpp stream.cpp USES covey_base)
