covey_test(server SOURCES bounds_test.cpp sockets_test.cpp USES covey_fake_disk covey_server)
