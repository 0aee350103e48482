covey_test(bounds SOURCES bounds_test.cpp USES covey_server)
