/* Tests of a config's local copy. */

#include <sys/stat.h>

#include "tests/capi/support.h"

static covey_cluster* cluster;
static covey_client* online;
static covey_client* offline;
static covey_view* view;

static covey_status watch(covey_client* client, const char* path, const char* file) {
  const int64_t timeout_ms = client == offline ? 50 : TIMEOUT_MS;
  covey_view_release(view);
  const covey_status status = DONE(covey_config_watch_cached(
      client, SIZED(path), COVEY_CONFIG_BYTES, SIZED(file), timeout_ms, NOW));
  covey_request_take_view(last_request, &view);
  return status;
}

static void publish(const char* path, const char* value) {
  OK(DONE(covey_config_write(online, SIZED(path), SIZED(value), COVEY_ANY_VERSION,
                             COVEY_CONFIG_BYTES, NULL, 0, NOW)));
}

static covey_snapshot* snapshot_since(int64_t revision) {
  covey_snapshot* snapshot = NULL;
  OK(covey_view_snapshot(view, revision, &snapshot));
  return snapshot;
}

/* Saves the snapshot, and releases it. */
static covey_status save(covey_snapshot* snapshot) {
  const covey_status status = DONE(covey_view_save(view, snapshot, NOW));
  covey_snapshot_release(snapshot);
  return status;
}

static void expect_offline_value(const char* path, const char* file, const char* value) {
  OK(watch(offline, path, file));
  covey_snapshot* snapshot = snapshot_since(0);
  CHECK(covey_snapshot_is_stale(snapshot));
  SAME(value, covey_entry_data(covey_snapshot_entry(snapshot, 0), NULL));
  covey_snapshot_release(snapshot);
}

static void the_copy_has_the_newest_accepted_value(void) {
  struct stat status;
  publish("/mail", "first");
  OK(watch(online, "/mail", "mail"));
  covey_snapshot* older = snapshot_since(0);
  publish("/mail", "accepted");
  OK(save(snapshot_since(0)));
  OK(save(older));
  publish("/mail", "refused");
  covey_snapshot* refused = snapshot_since(0);
  OK(save(snapshot_since(covey_snapshot_revision(refused))));
  covey_snapshot_release(refused);

  expect_offline_value("/mail", "mail", "accepted");
  EQUAL(0, stat("mail", &status));
  EQUAL(S_IRUSR | S_IWUSR, status.st_mode & 0777U);
}

static void a_copy_serves_only_its_own_path(void) {
  char address[128];
  EQUAL(COVEY_BAD_ARGUMENTS, watch(offline, "/web", "mail"));
  MENTIONS("belongs to the config \"/mail\"", last_message());
  snprintf(address, sizeof address, "%s/staging", covey_cluster_address(cluster, 1));
  covey_client* staging = connect_to(address);
  EQUAL(COVEY_BAD_ARGUMENTS, watch(staging, "/mail", "mail"));
  covey_client_close(staging);
}

static void append(const char* name, const char* text) {
  FILE* file = fopen(name, "a");
  CHECK(file != NULL && fputs(text, file) >= 0 && fclose(file) == 0);
}

static void a_damaged_copy_is_replaced_but_no_other_file_is(void) {
  append("mail", "x");
  EQUAL(COVEY_UNAVAILABLE, watch(offline, "/mail", "mail"));
  OK(watch(online, "/mail", "mail"));
  OK(save(snapshot_since(0)));
  expect_offline_value("/mail", "mail", "refused");

  append("notes", "mine");
  EQUAL(COVEY_BAD_ARGUMENTS, watch(online, "/mail", "notes"));
  EQUAL(COVEY_BAD_ARGUMENTS, watch(online, "/mail", "."));
  EQUAL(COVEY_BAD_ARGUMENTS, watch(online, "/mail", ""));
}

static void a_failed_save_is_reported_and_tried_again(void) {
  OK(watch(online, "/mail", "later/mail"));
  EQUAL(COVEY_INTERNAL_ERROR, save(snapshot_since(0)));
  MENTIONS("No such file or directory", last_message());
  EQUAL(0, mkdir("later", S_IRWXU));
  OK(save(snapshot_since(0)));
  expect_offline_value("/mail", "later/mail", "refused");
}

static void closing_the_client_finishes_a_save(void) {
  covey_client* leaving = connect_to_cluster(cluster);
  OK(watch(leaving, "/mail", "last"));
  covey_snapshot* snapshot = snapshot_since(0);
  OK(covey_view_save(view, snapshot, NULL, 0, NULL));
  covey_snapshot_release(snapshot);
  covey_client_close(leaving);
  expect_offline_value("/mail", "last", "refused");
}

int main(void) {
  covey_cluster* stopped = start_cluster("1");
  OK(covey_cluster_pause(stopped, 1, NULL));
  OK(covey_client_open(covey_cluster_address(stopped, 1), NULL, &offline));
  cluster = start_cluster("1");
  online = connect_to_cluster(cluster);
  RUN(the_copy_has_the_newest_accepted_value);
  RUN(a_copy_serves_only_its_own_path);
  RUN(a_damaged_copy_is_replaced_but_no_other_file_is);
  RUN(a_failed_save_is_reported_and_tried_again);
  RUN(closing_the_client_finishes_a_save);
  covey_view_release(view);
  covey_request_release(last_request);
  covey_cluster_stop(stopped);
  covey_client_close(offline);
  covey_client_close(online);
  covey_cluster_stop(cluster);
  return 0;
}
