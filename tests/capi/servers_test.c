/* The launcher, and servers inside this process. */

#include <netinet/in.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/capi/support.h"

static int32_t leader_of(covey_cluster* cluster) {
  int32_t leader = 0;
  OK(covey_cluster_leader(cluster, TIMEOUT_MS, &leader, NULL));
  return leader;
}

static void expect_message(const char* expected, covey_text* message) {
  MENTIONS(expected, covey_text_data(message, NULL));
  covey_text_release(message);
}

static void a_cluster_survives_each_fault(void) {
  covey_cluster* cluster = start_cluster("3");
  covey_client* client = connect_to_cluster(cluster);
  EQUAL(3, covey_cluster_size(cluster));

  int32_t old = leader_of(cluster);
  int64_t partition = 0;
  OK(covey_cluster_partition(cluster, &old, 1, NULL, 0, &partition, NULL));
  CHECK(leader_of(cluster) != old);
  OK(covey_cluster_heal(cluster, partition, NULL));
  OK(covey_cluster_wait(cluster, COVEY_ALL_SERVERS, TIMEOUT_MS, NULL));

  old = leader_of(cluster);
  OK(covey_cluster_pause(cluster, old, NULL));
  CHECK(leader_of(cluster) != old);
  OK(covey_cluster_resume(cluster, old, NULL));

  OK(covey_cluster_kill(cluster, old, NULL));
  EQUAL(0, covey_cluster_pid(cluster, old));
  OK(create(client, "/alive", "yes", 0));
  covey_client_close(client);
  OK(covey_cluster_restart(cluster, old, TIMEOUT_MS, NULL));
  client = connect_to(covey_cluster_address(cluster, old));
  SAME("yes", data_of(client, "/alive"));
  covey_client_close(client);

  const int32_t pid = covey_cluster_pid(cluster, old);
  covey_cluster_stop(cluster);
  EQUAL(-1, kill(pid, 0));
}

static void a_client_may_read_from_a_server_without_a_quorum(void) {
  covey_options* options = NULL;
  covey_cluster* cluster = NULL;
  OK(covey_options_create(&options));
  OK(covey_options_add_setting(options, "readonlymode.enabled", "true"));
  OK(covey_options_add_setting(options, "leaderlessGraceMs", "100"));
  OK(covey_cluster_start(options, TIMEOUT_MS, &cluster, NULL));
  covey_options_release(options);

  covey_client* client = NULL;
  OK(covey_options_create(&options));
  OK(covey_options_set(options, "allow_read_only", "true"));
  OK(covey_client_open(covey_cluster_address(cluster, 1), options, &client));
  covey_options_release(options);
  OK(create(client, "/mine", "yes", COVEY_CREATE_EPHEMERAL));
  covey_hold* hold = lock(client, "/job");

  OK(covey_cluster_kill(cluster, 2, NULL));
  OK(covey_cluster_kill(cluster, 3, NULL));
  EVENTUALLY(covey_client_state(client) == COVEY_STATE_READ_ONLY);
  EQUAL(COVEY_LOCK_LOST, covey_hold_check(hold));
  EQUAL(COVEY_READ_ONLY, create(client, "/new", "", 0));
  SAME("yes", covey_result_data(RESULT(covey_client_get(client, SIZED("/mine"), NULL, NOW)), NULL));

  OK(covey_cluster_restart(cluster, 2, TIMEOUT_MS, NULL));
  EVENTUALLY(covey_client_state(client) == COVEY_STATE_CONNECTED);
  SAME("yes", data_of(client, "/mine"));
  EQUAL(1, covey_client_count(client, COVEY_COUNT_SESSIONS));
  CHECK(covey_client_count(client, COVEY_COUNT_CONNECTIONS) >= 3);
  EQUAL(0, covey_client_count(client, -1));
  covey_hold_release(hold);
  covey_client_close(client);
  covey_cluster_stop(cluster);
}

static void* wait_for_a_leader(void* cluster) {
  int32_t leader = 0;
  EQUAL(COVEY_CLOSED, covey_cluster_leader(cluster, COVEY_FOREVER, &leader, NULL));
  return NULL;
}

static void stopping_a_cluster_ends_its_waits(void) {
  covey_cluster* cluster = start_cluster("1");
  OK(covey_cluster_kill(cluster, COVEY_ALL_SERVERS, NULL));
  pthread_t waiter;
  EQUAL(0, pthread_create(&waiter, NULL, wait_for_a_leader, cluster));
  int32_t leader = 0;
  EQUAL(COVEY_TIMEOUT, covey_cluster_leader(cluster, 50, &leader, NULL));
  covey_cluster_stop(cluster);
  EQUAL(0, pthread_join(waiter, NULL));
}

static void a_failed_launch_says_why(void) {
  covey_options* options = NULL;
  covey_cluster* cluster = NULL;
  covey_text* message = NULL;
  OK(covey_options_create(&options));
  OK(covey_options_add_setting(options, "tickTime", "soon"));
  CHECK(covey_cluster_start(options, TIMEOUT_MS, &cluster, &message) != COVEY_OK);
  CHECK(cluster == NULL);
  expect_message("tickTime", message);
  covey_options_release(options);

  OK(covey_options_create(&options));
  OK(covey_options_set(options, "executable", "/no/such/covey"));
  EQUAL(COVEY_SERVER_FAILED, covey_cluster_start(options, TIMEOUT_MS, &cluster, &message));
  expect_message("/no/such/covey", message);
  covey_options_release(options);
}

static covey_options* server_options(const char* directory) {
  covey_options* options = NULL;
  OK(covey_options_create(&options));
  OK(covey_options_add_setting(options, "dataDir", directory));
  OK(covey_options_add_setting(options, "clientPort", "0"));
  OK(covey_options_add_setting(options, "clientPortAddress", "127.0.0.1"));
  OK(covey_options_add_setting(options, "admin.enableServer", "false"));
  return options;
}

static void an_embedded_server_keeps_its_data(void) {
  char directory[] = "embedded-XXXXXX";
  CHECK(mkdtemp(directory) != NULL);
  covey_options* options = server_options(directory);
  for (int run = 0; run < 2; ++run) {
    covey_server* server = NULL;
    covey_server* rival = NULL;
    covey_text* message = NULL;
    OK(covey_server_start(NULL, options, &server, NULL));
    OK(covey_server_wait(server, TIMEOUT_MS, NULL));
    CHECK(covey_server_start(NULL, options, &rival, &message) != COVEY_OK);
    expect_message(directory, message);

    covey_client* client = connect_to(covey_server_address(server));
    EQUAL(run == 0 ? COVEY_OK : COVEY_NODE_EXISTS, create(client, "/kept", "", 0));
    covey_client_close(client);
    EQUAL(COVEY_TIMEOUT, covey_server_join(server, 0, NULL));
    covey_server_stop(server);
    CHECK(covey_server_address(server) == NULL);
  }

  covey_server* server = NULL;
  covey_text* message = NULL;
  OK(covey_options_add_setting(options, "tickTime", "soon"));
  EQUAL(COVEY_BAD_CONFIG, covey_server_start(NULL, options, &server, &message));
  expect_message("tickTime", message);
  covey_options_release(options);
}

/* Returns a socket that holds a free port until it is closed. */
static int reserve_port(int* port) {
  struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  const int holder = socket(AF_INET, SOCK_STREAM, 0);
  const int yes = 1;
  EQUAL(0, setsockopt(holder, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes));
  EQUAL(0, bind(holder, (struct sockaddr*)&address, size));
  EQUAL(0, getsockname(holder, (struct sockaddr*)&address, &size));
  *port = ntohs(address.sin_port);
  return holder;
}

static void stopping_frees_what_a_forked_child_shares(void) {
  char directory[] = "forked-XXXXXX";
  CHECK(mkdtemp(directory) != NULL);
  int port = 0;
  const int holder = reserve_port(&port);
  char number[16];
  snprintf(number, sizeof number, "%d", port);
  covey_options* options = server_options(directory);
  OK(covey_options_add_setting(options, "clientPort", number));
  covey_server* server = NULL;
  OK(covey_server_start(NULL, options, &server, NULL));

  const pid_t child = fork();
  if (child == 0) {
    sleep(TIMEOUT_MS / 1000); /* NOLINT(concurrency-mt-unsafe): the child has one thread. */
    _Exit(0);
  }
  covey_server_stop(server);
  OK(covey_server_start(NULL, options, &server, NULL));
  OK(covey_server_wait(server, TIMEOUT_MS, NULL));
  EQUAL(0, kill(child, SIGKILL));
  EQUAL(child, waitpid(child, NULL, 0));
  covey_server_stop(server);
  covey_options_release(options);
  close(holder);
}

static covey_server* start_member(int id, const int* ports) {
  char directory[] = "member-XXXXXX";
  char path[64];
  CHECK(mkdtemp(directory) != NULL);
  snprintf(path, sizeof path, "%s/myid", directory);
  FILE* file = fopen(path, "w");
  fprintf(file, "%d\n", id);
  EQUAL(0, fclose(file));

  file = fopen("zoo.cfg", "w");
  for (int member = 0; member < 3; ++member) {
    fprintf(file, "server.%d=127.0.0.1:%d:%d\n", member + 1, ports[member], ports[member + 3]);
  }
  EQUAL(0, fclose(file));

  covey_options* options = server_options(directory);
  covey_server* server = NULL;
  OK(covey_server_start("zoo.cfg", options, &server, NULL));
  covey_options_release(options);
  return server;
}

static void embedded_members_form_an_ensemble(void) {
  int ports[6];
  int holders[6];
  covey_server* members[3];
  for (int i = 0; i < 6; ++i) {
    holders[i] = reserve_port(&ports[i]);
  }
  for (int i = 0; i < 3; ++i) {
    members[i] = start_member(i + 1, ports);
  }
  covey_client* writer = connect_to(covey_server_address(members[0]));
  covey_client* reader = connect_to(covey_server_address(members[1]));
  OK(covey_server_wait(members[2], TIMEOUT_MS, NULL));
  covey_server_stop(members[2]);
  OK(create(writer, "/shared", "yes", 0));
  SAME("yes", data_of(reader, "/shared"));

  covey_client_close(writer);
  covey_client_close(reader);
  covey_server_stop(members[0]);
  covey_server_stop(members[1]);
  for (int i = 0; i < 6; ++i) {
    close(holders[i]);
  }
}

int main(void) {
  RUN(a_cluster_survives_each_fault);
  RUN(a_client_may_read_from_a_server_without_a_quorum);
  RUN(stopping_a_cluster_ends_its_waits);
  RUN(a_failed_launch_says_why);
  RUN(an_embedded_server_keeps_its_data);
  RUN(stopping_frees_what_a_forked_child_shares);
  RUN(embedded_members_form_an_ensemble);
  return 0;
}
