add_subdirectory(bench)
add_subdirectory(kit)

add_executable(covey_cli
  backup.cpp
  bench.cpp
  cluster.cpp
  console_log.cpp
  ensemble/link.cpp
  ensemble/orders.cpp
  ensemble/survey.cpp
  ensemble/findings.cpp
  export.cpp
  features.cpp
  import.cpp
  inspect.cpp
  keygen.cpp
  lock/family.cpp
  lock/lock.cpp
  main.cpp
  members.cpp
  offline/census.cpp
  offline/listing.cpp
  offline/source.cpp
  offline/target.cpp
  readiness.cpp
  recover.cpp
  restore.cpp
  server.cpp
  settings.cpp
  status.cpp
  znodes/acl.cpp
  znodes/common.cpp
  znodes/list.cpp
  znodes/read.cpp
  znodes/rm.cpp
  znodes/walk.cpp
  znodes/watch.cpp
  znodes/write.cpp
)
target_link_libraries(covey_cli PRIVATE
  covey_archive
  covey_bench
  covey_cli_kit
  covey_cluster
  covey_migration
  covey_runtime_server
)
target_include_directories(covey_cli SYSTEM PRIVATE ${COVEY_SPDLOG})
target_compile_definitions(covey_cli PRIVATE SPDLOG_FMT_EXTERNAL=1)
set_target_properties(covey_cli PROPERTIES
  OUTPUT_NAME covey
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
