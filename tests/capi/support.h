/* Helpers that the C tests share. A failed check ends the program, which also stops its servers. */

#ifndef COVEY_TESTS_SUPPORT_H
#define COVEY_TESTS_SUPPORT_H

#include <covey.h>
#include <stdio.h>
#include <string.h>

#define TIMEOUT_MS 30000

/* Expands a string to a pointer and a size. */
#define SIZED(text) (text), strlen(text)

/* The last three arguments of a request that DONE() or RESULT() waits for. */
#define NOW NULL, 0, &last_request

#define CHECK(condition) check_equal(1, (condition) ? 1 : 0, #condition, __FILE__, __LINE__)
#define EQUAL(expected, actual) \
  check_equal((int64_t)(expected), (int64_t)(actual), #actual, __FILE__, __LINE__)
#define OK(status) EQUAL(COVEY_OK, status)
#define SAME(expected, actual) check_text(expected, actual, 1, __FILE__, __LINE__)
#define MENTIONS(expected, actual) check_text(expected, actual, 0, __FILE__, __LINE__)

/* Waits for a request that was started with NOW, and returns its status. */
#define DONE(start) (covey_request_release(last_request), last_request = NULL, finish(start))
/* Returns the result of such a request, which must succeed. It is valid until the next request. */
#define RESULT(start) (OK(DONE(start)), covey_request_result(last_request))

#define EVENTUALLY(condition)                                               \
  for (int attempt = 0; !(condition); pause_a_moment()) {                   \
    check_equal(1, ++attempt < TIMEOUT_MS, #condition, __FILE__, __LINE__); \
  }

#define RUN(test) (puts(#test), fflush(stdout), test())

extern covey_request* last_request; /* Only the main thread may use this. */

void check_equal(int64_t expected, int64_t actual, const char* what, const char* file, int line);
void check_text(const char* expected, const char* actual, int whole, const char* file, int line);
covey_status finish(covey_status started);
const char* last_message(void);
void pause_a_moment(void);

/* Starts servers with the `covey` program on PATH. */
covey_cluster* start_cluster(const char* servers);
covey_client* connect_to(const char* address);
covey_client* connect_to_cluster(covey_cluster* cluster);

covey_status create(covey_client* client, const char* path, const char* data, int32_t flags);
const char* data_of(covey_client* client, const char* path);
/* Returns zero if the node is missing. */
int32_t count_children(covey_client* client, const char* path);
covey_hold* lock(covey_client* client, const char* path);
covey_event* next_event(covey_queue* queue);

#endif
