covey_test(storage SOURCES recovery_test.cpp USES covey_storage covey_fake_disk)
