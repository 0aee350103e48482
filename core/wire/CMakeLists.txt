covey_library(wire SOURCES digest_md5.cpp ensemble.cpp handshake.cpp path.cpp stream.cpp USES covey_base)
