covey_test(zab SOURCES node_test.cpp USES covey_zab)
