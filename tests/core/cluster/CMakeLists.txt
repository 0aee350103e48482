covey_test(cluster SOURCES faults_test.cpp hardship_test.cpp lifetime_test.cpp
  USES covey_cluster covey_test_support)
target_compile_definitions(cluster_test PRIVATE COVEY_EXECUTABLE="$<TARGET_FILE:covey_cli>")
add_dependencies(cluster_test covey_cli)
