covey_test(wire SOURCES wire_test.cpp USES covey_wire)
