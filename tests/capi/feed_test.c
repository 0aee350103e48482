/* Tests of the change feed and of a node's history. */

#include "tests/capi/support.h"

static covey_cluster* cluster;
static covey_client* client;

static const covey_batch* only_batch(const covey_result* result) {
  EQUAL(1, covey_result_batch_count(result));
  CHECK(covey_result_batch(result, 1) == NULL);
  return covey_result_batch(result, 0);
}

static void a_feed_goes_on_from_its_state(void) {
  OK(create(client, "/a", "one", 0));
  const covey_batch* batch = only_batch(RESULT(covey_feed_read_state(client, SIZED("/a"), 0, NOW)));
  const covey_change* change = covey_batch_change(batch, 0);
  EQUAL(COVEY_CHANGE_CREATED, covey_change_type(change));
  SAME("/a", covey_change_path(change));
  SAME("one", covey_change_data(change, NULL));
  const int64_t cursor = covey_batch_zxid(batch);
  EQUAL(cursor, covey_stat_czxid(covey_change_stat(change)));

  batch = only_batch(RESULT(covey_feed_read(client, SIZED("/a"), cursor, 1, NOW)));
  EQUAL(0, covey_batch_change_count(batch));
  EQUAL(cursor, covey_batch_zxid(batch));

  covey_request* waiting = NULL;
  OK(covey_feed_read(client, SIZED("/a"), cursor, COVEY_FOREVER, NULL, 0, &waiting));
  EQUAL(COVEY_PENDING, covey_request_wait(waiting, 20));
  OK(DONE(covey_client_delete(client, SIZED("/a"), COVEY_ANY_VERSION, NULL, NOW)));
  OK(covey_request_wait(waiting, TIMEOUT_MS));
  batch = only_batch(covey_request_result(waiting));
  EQUAL(covey_client_session_id(client), covey_batch_session_id(batch));
  CHECK(covey_batch_time(batch) > 0);
  change = covey_batch_change(batch, 0);
  EQUAL(COVEY_CHANGE_DELETED, covey_change_type(change));
  CHECK(covey_change_stat(change) == NULL && covey_change_data(change, NULL) == NULL);
  covey_request_release(waiting);

  batch = only_batch(RESULT(covey_node_history(client, SIZED("/a"), -1, 10, 0, NOW)));
  SAME("one", covey_change_data(covey_batch_change(batch, 0), NULL));
}

static void bad_arguments_are_named(void) {
  EQUAL(COVEY_HISTORY_TRIMMED, DONE(covey_feed_read(client, SIZED("/"), INT64_MAX, 0, NOW)));
  EQUAL(COVEY_BAD_ARGUMENTS, DONE(covey_feed_read(client, SIZED("/"), -1, 0, NOW)));
  EQUAL(COVEY_BAD_ARGUMENTS, DONE(covey_feed_read(client, SIZED("a"), 0, 0, NOW)));
  EQUAL(COVEY_BAD_ARGUMENTS, DONE(covey_feed_read_state(client, SIZED("/zookeeper"), 0, NOW)));
  MENTIONS("/zookeeper has no history", last_message());
  EQUAL(COVEY_BAD_ARGUMENTS, DONE(covey_node_history(client, SIZED("/a"), -1, 0, 0, NOW)));
  EQUAL(0, covey_result_batch_count(covey_request_result(last_request)));
  EQUAL(0,
        covey_batch_zxid(NULL) + covey_change_type(NULL) + (int64_t)covey_batch_change_count(NULL));
}

static void a_wait_ends_with_its_request_or_its_client(void) {
  covey_client* leaving = connect_to_cluster(cluster);
  covey_request* cancelled = NULL;
  covey_request* closed = NULL;
  const int64_t cursor =
      covey_batch_zxid(only_batch(RESULT(covey_feed_read_state(leaving, SIZED("/b"), 0, NOW))));
  OK(covey_feed_read(leaving, SIZED("/b"), cursor, COVEY_FOREVER, NULL, 0, &cancelled));
  OK(covey_feed_read(leaving, SIZED("/b"), cursor, COVEY_FOREVER, NULL, 0, &closed));
  covey_request_cancel(cancelled);
  EQUAL(COVEY_CANCELLED, covey_request_wait(cancelled, TIMEOUT_MS));
  covey_client_close(leaving);
  EQUAL(COVEY_CLOSED, covey_request_wait(closed, 0));
  covey_request_release(cancelled);
  covey_request_release(closed);
}

int main(void) {
  cluster = start_cluster("1");
  client = connect_to_cluster(cluster);
  RUN(a_feed_goes_on_from_its_state);
  RUN(bad_arguments_are_named);
  RUN(a_wait_ends_with_its_request_or_its_client);
  covey_client_close(client);
  covey_cluster_stop(cluster);
  return 0;
}
