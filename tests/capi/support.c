#include "tests/capi/support.h"

#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>

covey_request* last_request = NULL;

void check_equal(int64_t expected, int64_t actual, const char* what, const char* file, int line) {
  if (expected != actual) {
    fprintf(stderr, "%s:%d: %s is %" PRId64 ", not %" PRId64 "\n", file, line, what, actual,
            expected);
    _Exit(1);
  }
}

void check_text(const char* expected, const char* actual, int whole, const char* file, int line) {
  if (actual == NULL || (whole ? strcmp(actual, expected) != 0 : !strstr(actual, expected))) {
    fprintf(stderr, "%s:%d: expected \"%s\" in \"%s\"\n", file, line, expected,
            actual != NULL ? actual : "(null)");
    _Exit(1);
  }
}

covey_status finish(covey_status started) {
  return started == COVEY_OK ? covey_request_wait(last_request, TIMEOUT_MS) : started;
}

const char* last_message(void) {
  return covey_result_message(covey_request_result(last_request));
}

void pause_a_moment(void) {
  poll(NULL, 0, 1);
}

covey_cluster* start_cluster(const char* servers) {
  covey_options* options = NULL;
  covey_cluster* cluster = NULL;
  OK(covey_options_create(&options));
  OK(covey_options_set(options, "servers", servers));
  OK(covey_cluster_start(options, TIMEOUT_MS, &cluster, NULL));
  covey_options_release(options);
  return cluster;
}

covey_client* connect_to(const char* address) {
  covey_client* client = NULL;
  OK(covey_client_open(address, NULL, &client));
  OK(DONE(covey_client_await_connection(client, TIMEOUT_MS, NOW)));
  return client;
}

covey_client* connect_to_cluster(covey_cluster* cluster) {
  return connect_to(covey_cluster_address(cluster, COVEY_ALL_SERVERS));
}

covey_status create(covey_client* client, const char* path, const char* data, int32_t flags) {
  return DONE(covey_client_create(client, SIZED(path), SIZED(data), flags, 0, NULL, NULL, NOW));
}

const char* data_of(covey_client* client, const char* path) {
  OK(DONE(covey_client_sync(client, NOW)));
  return covey_result_data(RESULT(covey_client_get(client, SIZED(path), NULL, NOW)), NULL);
}

int32_t count_children(covey_client* client, const char* path) {
  OK(DONE(covey_client_sync(client, NOW)));
  const covey_status status = DONE(covey_client_exists(client, SIZED(path), NULL, NOW));
  CHECK(status == COVEY_OK || status == COVEY_NO_NODE);
  return covey_stat_num_children(covey_result_stat(covey_request_result(last_request)));
}

covey_hold* lock(covey_client* client, const char* path) {
  covey_hold* hold = NULL;
  OK(DONE(covey_lock_acquire(client, SIZED(path), TIMEOUT_MS, 0, NOW)));
  OK(covey_request_take_hold(last_request, &hold));
  return hold;
}

covey_event* next_event(covey_queue* queue) {
  covey_event* event = NULL;
  OK(covey_queue_poll(queue, TIMEOUT_MS, &event));
  return event;
}
