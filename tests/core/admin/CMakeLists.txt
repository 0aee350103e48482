covey_test(admin SOURCES words_test.cpp USES covey_admin covey_test_support)
