covey_test(backup SOURCES backup_test.cpp USES covey_archive covey_fake_disk)
covey_test(migration
  SOURCES migration_test.cpp model_zookeeper.cpp
  USES covey_migration covey_fake_disk)
