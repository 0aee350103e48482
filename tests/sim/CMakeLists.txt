covey_library(fake_disk SOURCES fake_disk.cpp USES covey_base)
covey_test(fake_disk SOURCES fake_disk_test.cpp USES covey_fake_disk)
