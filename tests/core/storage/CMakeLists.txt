covey_test(storage SOURCES damage_test.cpp recovery_test.cpp USES covey_storage covey_fake_disk)
