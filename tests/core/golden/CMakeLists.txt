covey_test(golden SOURCES peer_frames_test.cpp USES covey_fake_disk covey_server)
target_compile_definitions(golden_test PRIVATE
  COVEY_GOLDEN_DIRECTORY="${PROJECT_SOURCE_DIR}/tests/golden")
