covey_library(fake_disk SOURCES fake_disk.cpp USES covey_base)
covey_test(fake_disk SOURCES fake_disk_test.cpp USES covey_fake_disk)

covey_library(world USES covey_fake_disk covey_admin)

covey_sources(seeded_sources seeded workloads)
list(FILTER seeded_sources EXCLUDE REGEX "(/main|_test)\\.cpp$")
covey_library(seeded SOURCES ${seeded_sources} USES covey_world)

add_executable(covey_sim seeded/main.cpp)
target_link_libraries(covey_sim PRIVATE covey_seeded)
add_test(NAME seeds COMMAND covey_sim 1 200)

covey_sources(scenario_sources scenarios)
covey_test(sim SOURCES ${scenario_sources} seeded/seeded_run_test.cpp USES covey_seeded)
