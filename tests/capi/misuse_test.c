/* Misuse that the library can detect gives a status. */

#include "tests/capi/support.h"

static covey_cluster* cluster;
static covey_client* client;

static void null_is_harmless(void) {
  covey_acl_release(NULL);
  covey_barrier_release(NULL);
  covey_client_close(NULL);
  covey_cluster_stop(NULL);
  covey_event_release(NULL);
  covey_hold_release(NULL);
  covey_instance_release(NULL);
  covey_options_release(NULL);
  covey_queue_release(NULL);
  covey_registration_release(NULL);
  covey_request_cancel(NULL);
  covey_request_release(NULL);
  covey_server_stop(NULL);
  covey_snapshot_release(NULL);
  covey_text_release(NULL);
  covey_transaction_release(NULL);
  covey_view_release(NULL);
  covey_watcher_release(NULL);

  size_t size = 9;
  CHECK(covey_result_data(covey_request_result(NULL), &size) == NULL);
  EQUAL(0, size);
  EQUAL(0, covey_stat_version(covey_entry_stat(covey_snapshot_entry(NULL, 0))));
  EQUAL(0, covey_acl_count(covey_result_acl(covey_event_result(NULL))));
  CHECK(covey_instance_meta_key(covey_entry_instance(NULL), 3, NULL) == NULL);
  CHECK(covey_status_name(-12345) != NULL);
}

static void missing_pointers_and_unknown_flags_are_refused(void) {
  covey_client* opened = client;
  EQUAL(COVEY_BAD_ARGUMENTS, covey_client_open(NULL, NULL, &opened));
  CHECK(opened == NULL);
  EQUAL(COVEY_BAD_ARGUMENTS, covey_client_open("127.0.0.1:1", NULL, NULL));
  EQUAL(COVEY_BAD_ARGUMENTS, covey_queue_create(NULL));
  EQUAL(COVEY_BAD_ARGUMENTS, covey_options_set(NULL, "servers", "1"));
  EQUAL(COVEY_BAD_ARGUMENTS, DONE(covey_client_sync(NULL, NOW)));
  EQUAL(COVEY_BAD_ARGUMENTS, DONE(covey_client_get(client, NULL, 3, NULL, NOW)));
  EQUAL(COVEY_BAD_ARGUMENTS, DONE(covey_client_commit(client, NULL, NULL, NOW)));
  EQUAL(COVEY_BAD_ARGUMENTS, DONE(covey_client_watch(client, SIZED("/a"), 0, NULL, NOW)));
  EQUAL(COVEY_BAD_ARGUMENTS, DONE(covey_registry_register(client, NULL, 0, NULL, 0, NOW)));
  EQUAL(COVEY_BAD_ARGUMENTS, covey_lock_acquire(client, SIZED("/a"), 0, 0, NULL, 0, NULL));
  EQUAL(COVEY_BAD_ARGUMENTS, DONE(covey_lock_acquire(client, SIZED("/a"), 0, 64, NOW)));
  EQUAL(COVEY_BAD_ARGUMENTS, create(client, "/a", "", 1024));
  EQUAL(COVEY_BAD_ARGUMENTS, covey_cluster_kill(cluster, 9, NULL));
}

static void bad_values_are_named(void) {
  EQUAL(COVEY_BAD_ARGUMENTS, create(client, "relative", "", 0));
  MENTIONS("relative", last_message());
  EQUAL(COVEY_BAD_ARGUMENTS, create(client, "/\xff", "", 0));
  EQUAL(COVEY_BAD_ARGUMENTS, DONE(covey_client_get(client, "/a\0b", 4, NULL, NOW)));
  EQUAL(COVEY_BAD_ARGUMENTS, DONE(covey_semaphore_acquire(client, SIZED("/a"), 0, 0, NOW)));
  EQUAL(COVEY_BAD_ARGUMENTS, DONE(covey_barrier_enter(client, SIZED("/a"), -1, 0, NOW)));

  static char huge[2 << 20];
  EQUAL(COVEY_TOO_LARGE, DONE(covey_client_set(client, "/", 1, huge, sizeof huge, -1, NULL, NOW)));
  MENTIONS("1048575", last_message());

  covey_options* options = NULL;
  covey_client* refused = NULL;
  OK(covey_options_create(&options));
  OK(covey_options_set(options, "session_timeout_ms", "soon"));
  EQUAL(COVEY_BAD_ARGUMENTS, covey_client_open("127.0.0.1:1", options, &refused));
  EQUAL(COVEY_BAD_ARGUMENTS, DONE(covey_client_await_connection(refused, 0, NOW)));
  MENTIONS("session_timeout_ms", last_message());
  covey_client_close(refused);
  covey_options_release(options);
}

static void a_recipe_is_taken_once_and_only_as_its_own_kind(void) {
  covey_hold* hold = lock(client, "/job");
  covey_hold* again = hold;
  covey_view* view = NULL;
  EQUAL(COVEY_BAD_ARGUMENTS, covey_request_take_hold(last_request, &again));
  CHECK(again == NULL);
  EQUAL(COVEY_BAD_ARGUMENTS, covey_request_take_view(last_request, &view));

  covey_client* other = connect_to_cluster(cluster);
  EQUAL(COVEY_BAD_ARGUMENTS, DONE(covey_client_delete(other, SIZED("/a"), -1, hold, NOW)));
  covey_client_close(other);
  covey_hold_release(hold);
}

static void released_handles_are_detected(void) {
  covey_client* closed = connect_to_cluster(cluster);
  covey_hold* hold = lock(closed, "/job");
  covey_request* request = last_request;
  covey_queue* queue = NULL;
  covey_event* event = NULL;
  OK(covey_queue_create(&queue));

  covey_client_close(closed);
  EQUAL(COVEY_LOCK_LOST, covey_hold_check(hold));
  for (int twice = 0; twice < 2; ++twice) {
    covey_client_close(closed);
    covey_hold_release(hold);
    covey_request_release(request);
    covey_queue_release(queue);
  }
  EQUAL(COVEY_CLOSED, DONE(covey_client_sync(closed, NOW)));
  EQUAL(COVEY_STATE_CLOSED, covey_client_state(closed));
  EQUAL(COVEY_CLOSED, covey_hold_check(hold));
  EQUAL(0, covey_hold_token(hold));
  EQUAL(COVEY_CLOSED, covey_request_wait(request, COVEY_FOREVER));
  EQUAL(COVEY_CLOSED, covey_queue_poll(queue, COVEY_FOREVER, &event));
  EQUAL(COVEY_CLOSED, covey_client_sync(client, queue, 0, NULL));
  CHECK(DONE(covey_client_delete(client, SIZED("/a"), -1, hold, NOW)) != COVEY_NO_NODE);
  CHECK(covey_hold_check((covey_hold*)client) != COVEY_OK);
}

static void a_negative_timeout_has_passed(void) {
  covey_hold* hold = lock(client, "/taken");
  covey_queue* queue = NULL;
  covey_event* event = NULL;
  covey_request* waiting = NULL;
  OK(covey_queue_create(&queue));
  OK(covey_lock_acquire(client, SIZED("/taken"), COVEY_FOREVER, 0, NULL, 0, &waiting));
  const int64_t timeouts[] = {0, -2, INT64_MIN};
  for (size_t i = 0; i < sizeof timeouts / sizeof *timeouts; ++i) {
    EQUAL(COVEY_TIMEOUT, covey_queue_poll(queue, timeouts[i], &event));
    EQUAL(COVEY_PENDING, covey_request_wait(waiting, timeouts[i]));
    EQUAL(COVEY_TIMEOUT, DONE(covey_lock_acquire(client, SIZED("/taken"), timeouts[i], 0, NOW)));
    OK(DONE(covey_semaphore_acquire(client, SIZED("/free"), 3, timeouts[i], NOW)));
  }
  covey_hold_release(hold);
  OK(covey_request_wait(waiting, COVEY_FOREVER));
  covey_request_release(waiting);
  covey_queue_release(queue);
}

int main(void) {
  cluster = start_cluster("1");
  client = connect_to_cluster(cluster);
  RUN(null_is_harmless);
  RUN(missing_pointers_and_unknown_flags_are_refused);
  RUN(bad_values_are_named);
  RUN(a_recipe_is_taken_once_and_only_as_its_own_kind);
  RUN(a_negative_timeout_has_passed);
  RUN(released_handles_are_detected);
  covey_client_close(client);
  covey_cluster_stop(cluster);
  return 0;
}
