covey_library(fake_disk SOURCES fake_disk.cpp USES covey_base)
covey_test(fake_disk SOURCES fake_disk_test.cpp USES covey_fake_disk)

covey_library(world
  SOURCES world/admin_client.cpp world/client_process.cpp world/damage.cpp world/network.cpp
          world/offline.cpp world/process.cpp
          world/raw_client.cpp world/referee.cpp world/server_meddling.cpp world/server_process.cpp
          world/timeline.cpp world/world.cpp
  USES covey_fake_disk covey_server covey_client covey_recipes covey_orders)

covey_library(seeded
  SOURCES seeded/ambushes.cpp seeded/damaged_files.cpp seeded/disasters.cpp seeded/faults.cpp
          seeded/injuries.cpp seeded/membership.cpp seeded/mistakes.cpp
          seeded/nemesis.cpp seeded/operator.cpp seeded/seeded_run.cpp
          workloads/barriers.cpp workloads/holds.cpp workloads/ledger.cpp workloads/load.cpp
          workloads/permissions.cpp workloads/private_nodes.cpp workloads/quotas.cpp
          workloads/registers.cpp workloads/views.cpp workloads/watches.cpp workloads/workload.cpp
  USES covey_world)

add_executable(covey_sim seeded/campaign.cpp seeded/main.cpp)
target_link_libraries(covey_sim PRIVATE covey_seeded)
add_test(NAME seeds COMMAND covey_sim 1 200)

covey_test(sim
  SOURCES scenarios/damage_test.cpp scenarios/disk_test.cpp scenarios/leadership_test.cpp
          scenarios/listing_test.cpp scenarios/membership_test.cpp scenarios/settings_test.cpp
          scenarios/operator_test.cpp scenarios/scenario.cpp scenarios/session_test.cpp
          scenarios/state_test.cpp scenarios/synchronisation_test.cpp seeded/seeded_run_test.cpp
  USES covey_seeded)
