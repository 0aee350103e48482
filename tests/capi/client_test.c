/* Znodes, transactions, access control, watches and queues. */

#include <poll.h>

#include "tests/capi/support.h"

static covey_cluster* cluster;
static covey_client* client;

static void expect_event(covey_queue* queue, int32_t kind, int64_t tag, int32_t code,
                         const char* text) {
  covey_event* event = next_event(queue);
  EQUAL(kind, covey_event_kind(event));
  EQUAL(tag, covey_event_tag(event));
  EQUAL(code, covey_event_code(event));
  MENTIONS(text, covey_event_text(event));
  covey_event_release(event);
}

static void reads_and_writes_nodes(void) {
  OK(create(client, "/a/b", "one", COVEY_CREATE_PARENTS));
  SAME("/a/b", covey_result_path(covey_request_result(last_request)));
  EQUAL(COVEY_NODE_EXISTS, create(client, "/a/b", "", 0));
  MENTIONS("/a/b", last_message());

  const covey_result* result =
      RESULT(covey_client_set(client, "/a/b", 4, "x\0\xff", 3, 0, NULL, NOW));
  EQUAL(1, covey_stat_version(covey_result_stat(result)));
  EQUAL(COVEY_BAD_VERSION, DONE(covey_client_set(client, "/a/b", 4, "", 0, 0, NULL, NOW)));

  size_t size = 0;
  result = RESULT(covey_client_get(client, "/a/b-and-more", 4, NULL, NOW));
  CHECK(memcmp("x\0\xff", covey_result_data(result, &size), 4) == 0);
  EQUAL(3, size);

  result = RESULT(covey_client_children(client, SIZED("/a"), NULL, NOW));
  EQUAL(1, covey_result_name_count(result));
  SAME("b", covey_result_name(result, 0));
  CHECK(covey_result_name(result, 1) == NULL);
  EQUAL(1, covey_result_count(RESULT(covey_client_count_descendants(client, SIZED("/a"), NOW))));

  EQUAL(COVEY_NOT_EMPTY, DONE(covey_client_delete(client, SIZED("/a"), -1, NULL, NOW)));
  OK(DONE(covey_client_delete(client, SIZED("/a/b"), 1, NULL, NOW)));
  EQUAL(COVEY_NO_NODE, DONE(covey_client_exists(client, SIZED("/a/b"), NULL, NOW)));
}

static void tells_null_from_empty(void) {
  OK(DONE(covey_client_create(client, SIZED("/null"), NULL, 0, 0, 0, NULL, NULL, NOW)));
  OK(create(client, "/empty", "", 0));
  CHECK(data_of(client, "/null") == NULL);
  SAME("", data_of(client, "/empty"));
}

static void commits_all_or_nothing(void) {
  covey_transaction* writes = NULL;
  OK(covey_transaction_create(&writes));
  OK(covey_transaction_add_set(writes, SIZED("/empty"), SIZED("full"), COVEY_ANY_VERSION));
  OK(covey_transaction_add_create(writes, SIZED("/t"), SIZED("x"), 0, 0, NULL));
  const covey_result* result = RESULT(covey_client_commit(client, writes, NULL, NOW));
  EQUAL(2, covey_result_part_count(result));
  SAME("/t", covey_result_path(covey_result_part(result, 1)));

  EQUAL(COVEY_NODE_EXISTS, DONE(covey_client_commit(client, writes, NULL, NOW)));
  result = covey_request_result(last_request);
  EQUAL(COVEY_ROLLED_BACK, covey_result_status(covey_result_part(result, 0)));
  covey_transaction_release(writes);

  covey_transaction* reads = NULL;
  OK(covey_transaction_create(&reads));
  OK(covey_transaction_add_get(reads, SIZED("/empty")));
  OK(covey_transaction_add_children(reads, SIZED("/missing")));
  result = RESULT(covey_client_commit(client, reads, NULL, NOW));
  EQUAL(1, covey_stat_version(covey_result_stat(covey_result_part(result, 0))));
  EQUAL(COVEY_NO_NODE, covey_result_status(covey_result_part(result, 1)));
  covey_transaction_release(reads);
}

static void enforces_access_control(void) {
  covey_acl* acl = NULL;
  covey_options* options = NULL;
  covey_client* owner = NULL;
  OK(covey_acl_create(&acl));
  OK(covey_acl_add(acl, COVEY_PERMIT_ALL, SIZED("auth"), SIZED("")));
  OK(covey_options_create(&options));
  OK(covey_options_add_credential(options, SIZED("digest"), SIZED("ann:secret")));
  OK(covey_options_set_default_acl(options, acl));
  covey_acl_release(acl);
  OK(covey_client_open(covey_cluster_address(cluster, COVEY_ALL_SERVERS), options, &owner));
  covey_options_release(options);

  OK(create(owner, "/private", "x", 0));
  const covey_acl* stored =
      covey_result_acl(RESULT(covey_client_get_acl(owner, SIZED("/private"), NOW)));
  EQUAL(1, covey_acl_count(stored));
  SAME("digest", covey_acl_scheme(stored, 0, NULL));
  MENTIONS("ann:", covey_acl_id(stored, 0, NULL));
  covey_client_close(owner);

  OK(DONE(covey_client_sync(client, NOW)));
  EQUAL(COVEY_NO_AUTH, DONE(covey_client_get(client, SIZED("/private"), NULL, NOW)));
  OK(DONE(covey_client_authenticate(client, SIZED("digest"), SIZED("ann:secret"), NOW)));
  SAME("x", data_of(client, "/private"));
}

static void a_queue_keeps_the_order_of_events(void) {
  covey_queue* queue = NULL;
  covey_watcher* watcher = NULL;
  OK(covey_queue_create(&queue));
  OK(covey_watcher_create(client, queue, -7, &watcher));
  OK(covey_client_exists(client, SIZED("/w"), watcher, queue, 1, NULL));
  OK(covey_client_create(client, SIZED("/w"), "", 0, 0, 0, NULL, NULL, NULL, 0, NULL));
  OK(covey_client_get(client, SIZED("/w"), NULL, queue, INT64_MAX, NULL));
  expect_event(queue, COVEY_EVENT_COMPLETION, 1, COVEY_NO_NODE, "/w");
  expect_event(queue, COVEY_EVENT_WATCH, -7, COVEY_WATCH_CREATED, "/w");
  expect_event(queue, COVEY_EVENT_COMPLETION, INT64_MAX, COVEY_OK, "");

  OK(DONE(covey_client_watch(client, SIZED("/w"), COVEY_RECURSIVE, watcher, NOW)));
  OK(create(client, "/w/x", "", 0));
  expect_event(queue, COVEY_EVENT_WATCH, -7, COVEY_WATCH_CREATED, "/w/x");
  covey_watcher_release(watcher);
  OK(create(client, "/w/y", "", 0));
  covey_event* event = NULL;
  EQUAL(COVEY_TIMEOUT, covey_queue_poll(queue, 0, &event));
  covey_queue_release(queue);
}

static void a_descriptor_drives_an_event_loop(void) {
  covey_queue* queue = NULL;
  int32_t descriptor = -1;
  OK(covey_queue_create(&queue));
  OK(covey_queue_descriptor(queue, &descriptor));
  for (int64_t tag = 0; tag < 1000; ++tag) {
    OK(covey_client_get(client, SIZED("/t"), NULL, queue, tag, NULL));
  }
  struct pollfd readable = {.fd = descriptor, .events = POLLIN};
  for (int64_t expected = 0; expected < 1000;) {
    EQUAL(1, poll(&readable, 1, TIMEOUT_MS));
    for (covey_event* event = NULL; covey_queue_poll(queue, 0, &event) == COVEY_OK; ++expected) {
      EQUAL(expected, covey_event_tag(event));
      SAME("x", covey_result_data(covey_event_result(event), NULL));
      covey_event_release(event);
    }
  }
  covey_queue_release(queue);
}

static void corked_requests_keep_their_order_and_are_never_stuck(void) {
  covey_queue* queue = NULL;
  OK(covey_queue_create(&queue));
  OK(covey_client_cork(client, 1));
  OK(covey_client_create(client, SIZED("/cork"), "", 0, 0, 0, NULL, NULL, queue, 1, NULL));
  OK(create(client, "/cork/behind", "", 0));
  expect_event(queue, COVEY_EVENT_COMPLETION, 1, COVEY_OK, "");

  OK(covey_client_get(client, SIZED("/cork"), NULL, queue, 2, NULL));
  expect_event(queue, COVEY_EVENT_COMPLETION, 2, COVEY_OK, "");

  OK(covey_client_get(client, SIZED("/cork/none"), NULL, queue, 3, NULL));
  OK(covey_client_cork(client, 0));
  expect_event(queue, COVEY_EVENT_COMPLETION, 3, COVEY_NO_NODE, "/cork/none");
  EQUAL(COVEY_BAD_ARGUMENTS, covey_client_cork(NULL, 1));
  covey_queue_release(queue);
}

static void a_write_whose_reply_is_lost_happens_once(void) {
  OK(create(client, "/once", "", 0));
  OK(covey_cluster_drop_next_reply(cluster, covey_client_session_id(client), TIMEOUT_MS, NULL));
  OK(create(client, "/once/", "", COVEY_CREATE_SEQUENTIAL));
  EQUAL(1, count_children(client, "/once"));
}

static void the_client_outlives_its_session(void) {
  covey_queue* queue = NULL;
  covey_watcher* watcher = NULL;
  OK(covey_queue_create(&queue));
  OK(covey_watcher_create_for_state(client, queue, 0, &watcher));
  OK(create(client, "/e/mine", "", COVEY_CREATE_EPHEMERAL | COVEY_CREATE_PARENTS));
  SAME("/e/mine", covey_result_name(RESULT(covey_client_ephemerals(client, SIZED("/e"), NOW)), 0));

  const int64_t old = covey_client_session_id(client);
  OK(covey_cluster_expire(cluster, old, TIMEOUT_MS, NULL));
  int expired = 0;
  for (int32_t state = -1; state != COVEY_STATE_CONNECTED;) {
    covey_event* event = next_event(queue);
    state = covey_event_code(event);
    expired += state == COVEY_STATE_EXPIRED;
    covey_event_release(event);
  }
  EQUAL(1, expired);
  CHECK(covey_client_session_id(client) != old);
  EQUAL(10000, covey_client_session_timeout_ms(client));
  MENTIONS(covey_client_server(client), covey_cluster_address(cluster, COVEY_ALL_SERVERS));
  EQUAL(0, count_children(client, "/e"));
  covey_watcher_release(watcher);
  covey_queue_release(queue);
}

int main(void) {
  cluster = start_cluster("3");
  client = connect_to_cluster(cluster);
  RUN(reads_and_writes_nodes);
  RUN(tells_null_from_empty);
  RUN(commits_all_or_nothing);
  RUN(enforces_access_control);
  RUN(a_queue_keeps_the_order_of_events);
  RUN(a_descriptor_drives_an_event_loop);
  RUN(corked_requests_keep_their_order_and_are_never_stuck);
  RUN(a_write_whose_reply_is_lost_happens_once);
  RUN(the_client_outlives_its_session);
  covey_client_close(client);
  covey_cluster_stop(cluster);
  return 0;
}
