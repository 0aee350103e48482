covey_library(system SOURCES system.cpp USES covey_base)
