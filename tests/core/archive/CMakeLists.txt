covey_test(backup SOURCES backup_test.cpp USES covey_archive covey_fake_disk)
