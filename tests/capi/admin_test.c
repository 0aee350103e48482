/* Administration of real clusters through the C ABI. */

#include <stdlib.h>

#include "tests/capi/support.h"

static covey_text* message;

/* Checks the message of the call that has just failed. */
static void expect_message(const char* expected) {
  MENTIONS(expected, covey_text_data(message, NULL));
  covey_text_release(message);
}

static int status_mentions(const char* servers, const char* expected) {
  covey_text* json = NULL;
  OK(covey_admin_status(servers, NULL, &json, NULL));
  const int found = strstr(covey_text_data(json, NULL), expected) != NULL;
  covey_text_release(json);
  return found;
}

static covey_cluster* start_reconfigurable_cluster(void) {
  covey_options* options = NULL;
  covey_cluster* cluster = NULL;
  OK(covey_options_create(&options));
  OK(covey_options_add_setting(options, "reconfigEnabled", "true"));
  OK(covey_cluster_start(options, TIMEOUT_MS, &cluster, NULL));
  covey_options_release(options);
  return cluster;
}

static void the_status_follows_the_members(void) {
  covey_cluster* cluster = start_cluster("3");
  const char* first = covey_cluster_address(cluster, 1);
  EVENTUALLY(status_mentions(first, "{\"health\":\"healthy\""));
  OK(covey_cluster_kill(cluster, 3, NULL));
  EVENTUALLY(status_mentions(first, "{\"health\":\"degraded\""));

  EQUAL(COVEY_SERVER_ERROR, covey_admin_remove_member(first, NULL, 3, &message));
  expect_message("reconfigEnabled=true");

  OK(covey_cluster_kill(cluster, COVEY_ALL_SERVERS, NULL));
  CHECK(status_mentions(first, "{\"health\":\"down\""));
  EQUAL(COVEY_UNAVAILABLE, covey_admin_remove_member(first, NULL, 3, &message));
  expect_message(first);
  covey_cluster_stop(cluster);
}

static void the_leadership_and_the_members_change(void) {
  covey_cluster* cluster = start_reconfigurable_cluster();
  const char* all = covey_cluster_address(cluster, COVEY_ALL_SERVERS);
  EVENTUALLY(status_mentions(all, "{\"health\":\"healthy\""));
  int32_t leader = 0;
  OK(covey_cluster_leader(cluster, TIMEOUT_MS, &leader, NULL));
  const int32_t follower = (leader % 3) + 1;
  OK(covey_admin_transfer_leadership(all, NULL, follower, &message));
  CHECK(message == NULL);
  OK(covey_cluster_leader(cluster, TIMEOUT_MS, &leader, NULL));
  EQUAL(follower, leader);
  OK(covey_admin_raise_feature_level(all, NULL, NULL));

  /* The new member never runs. Its address is a client port of this cluster, under another name. */
  char line[100];
  const char* port = strrchr(covey_cluster_address(cluster, 1), ':') + 1;
  snprintf(line, sizeof line, "server.4=localhost:%s:%s", port, port);
  EQUAL(COVEY_SERVER_ERROR, covey_admin_add_member(all, NULL, line, 0, &message));
  expect_message("server 4 has not caught up");
  OK(covey_admin_add_member(all, NULL, line, COVEY_ADMIN_FORCE, NULL));
  EVENTUALLY(status_mentions(all, "{\"id\":4,"));
  OK(covey_admin_remove_member(all, NULL, 4, NULL));
  EVENTUALLY(!status_mentions(all, "{\"id\":4,"));
  EQUAL(COVEY_BAD_ARGUMENTS, covey_admin_remove_member(all, NULL, 4, &message));
  expect_message("there is no server 4");
  covey_cluster_stop(cluster);
}

static void a_backup_holds_the_tree_and_replaces_only_a_backup(void) {
  covey_cluster* cluster = start_cluster("1");
  const char* all = covey_cluster_address(cluster, COVEY_ALL_SERVERS);
  covey_client* client = connect_to_cluster(cluster);
  OK(covey_admin_backup(all, NULL, "tree.backup", NULL));
  OK(create(client, "/saved", "yes", 0));
  OK(covey_admin_backup(all, NULL, "tree.backup", NULL));
  /* NOLINTNEXTLINE(bugprone-command-processor,concurrency-mt-unsafe): the command is a constant. */
  EQUAL(0, system("covey inspect tree.backup --tree >nodes.txt && grep -q '^/saved ' nodes.txt"));

  EQUAL(COVEY_SERVER_ERROR, covey_admin_backup(all, NULL, "nodes.txt", &message));
  expect_message("is not a Covey backup");
  covey_client_close(client);
  covey_cluster_stop(cluster);
}

static void bad_arguments_are_named(void) {
  covey_cluster* cluster = start_cluster("1");
  const char* all = covey_cluster_address(cluster, COVEY_ALL_SERVERS);
  EQUAL(COVEY_BAD_ARGUMENTS, covey_admin_add_member(all, NULL, "db4", 0, &message));
  expect_message("is not a line like");
  EQUAL(COVEY_BAD_ARGUMENTS, covey_admin_add_member(all, NULL, "db4", 2, &message));
  expect_message("flag");
  EQUAL(COVEY_BAD_ARGUMENTS, covey_admin_transfer_leadership(all, NULL, -1, &message));
  expect_message("negative");
  EQUAL(COVEY_BAD_ARGUMENTS, covey_admin_backup(all, NULL, "", &message));
  expect_message("the name of a file");
  EQUAL(COVEY_BAD_ARGUMENTS, covey_admin_backup(all, NULL, NULL, NULL));
  EQUAL(COVEY_BAD_ARGUMENTS, covey_admin_status(all, NULL, NULL, NULL));
  EQUAL(COVEY_BAD_ARGUMENTS, covey_admin_raise_feature_level(NULL, NULL, NULL));
  covey_cluster_stop(cluster);
}

int main(void) {
  RUN(the_status_follows_the_members);
  RUN(the_leadership_and_the_members_change);
  RUN(a_backup_holds_the_tree_and_replaces_only_a_backup);
  RUN(bad_arguments_are_named);
  return 0;
}
