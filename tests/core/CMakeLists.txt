covey_library(test_support SOURCES support/support.cpp USES covey_os covey_protocol)

covey_test(protocol USES covey_protocol)
covey_test(tree USES covey_tree)
covey_test(storage USES covey_storage covey_fake_disk)
covey_test(zab USES covey_zab)
covey_test(server USES covey_server covey_fake_disk)
covey_test(client USES covey_client covey_world)
covey_test(recipes USES covey_recipes covey_world)
covey_test(archive USES covey_archive covey_fake_disk)
covey_test(zookeeper USES covey_zookeeper covey_archive covey_fake_disk)
covey_test(admin USES covey_runtime covey_test_support)
covey_test(net USES covey_runtime covey_test_support)
covey_test(runtime USES covey_runtime covey_test_support)

covey_test(config USES covey_config covey_test_support)
target_compile_definitions(config_test PRIVATE COVEY_DOCS="${PROJECT_SOURCE_DIR}/docs")

covey_test(launcher USES covey_launcher covey_test_support)
target_compile_definitions(launcher_test PRIVATE COVEY_EXECUTABLE="$<TARGET_FILE:covey_cli>")
add_dependencies(launcher_test covey_cli)

covey_test(golden USES covey_server covey_fake_disk)
target_compile_definitions(golden_test PRIVATE
  COVEY_GOLDEN_DIRECTORY="${PROJECT_SOURCE_DIR}/tests/golden")
