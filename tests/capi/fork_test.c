/* What a child process inherits, and what dies with a parent. */

#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/capi/support.h"

static void expect_success(pid_t child) {
  int status = -1;
  EQUAL(child, waitpid(child, &status, 0));
  EQUAL(0, status);
}

static int count_tcp_connections(void) {
  int count = 0;
  for (int descriptor = 3; descriptor < 256; ++descriptor) {
    struct sockaddr_storage peer;
    socklen_t size = sizeof peer;
    count +=
        getpeername(descriptor, (struct sockaddr*)&peer, &size) == 0 && peer.ss_family == AF_INET;
  }
  return count;
}

static void a_child_leaves_its_parents_session_alone(void) {
  covey_cluster* cluster = start_cluster("1");
  const int unrelated_connections = count_tcp_connections();
  covey_client* client = connect_to_cluster(cluster);
  covey_hold* hold = lock(client, "/job");
  char address[64];
  snprintf(address, sizeof address, "%s", covey_cluster_address(cluster, 1));

  const pid_t child = fork();
  if (child == 0) {
    EQUAL(unrelated_connections, count_tcp_connections());
    EQUAL(COVEY_FORKED, DONE(covey_client_sync(client, NOW)));
    EQUAL(COVEY_FORKED, covey_hold_check(hold));
    covey_hold_release(hold);
    covey_client_close(client);
    covey_cluster_stop(cluster);

#ifndef __SANITIZE_THREAD__ /* TSan cannot follow new threads after a threaded fork. */
    covey_client* own = connect_to(address);
    EQUAL(COVEY_TIMEOUT, DONE(covey_lock_acquire(own, SIZED("/job"), 0, 0, NOW)));
    covey_client_close(own);
#endif
    _Exit(0);
  }
  expect_success(child);
  OK(DONE(covey_client_set(client, SIZED("/job"), SIZED("still held"), -1, hold, NOW)));
  covey_hold_release(hold);
  covey_client_close(client);
  covey_cluster_stop(cluster);
}

static void servers_end_with_a_killed_owner(void) {
  int channel[2];
  EQUAL(0, pipe(channel));
  const pid_t owner = fork();
  if (owner == 0) {
    const int32_t server = covey_cluster_pid(start_cluster("1"), 1);
    EQUAL(sizeof server, write(channel[1], &server, sizeof server));
    pause();
  }
  close(channel[1]);
  int32_t server = 0;
  EQUAL(sizeof server, read(channel[0], &server, sizeof server));
  close(channel[0]);

  /* The link to a process's program disappears at its death, while its id stays until it is
   * reaped. */
  char program[64];
  snprintf(program, sizeof program, "/proc/%d/exe", (int)server);
  EQUAL(0, access(program, F_OK));
  EQUAL(0, kill(owner, SIGKILL));
  EQUAL(owner, waitpid(owner, NULL, 0));
  EVENTUALLY(access(program, F_OK) != 0);
}

int main(void) {
  RUN(servers_end_with_a_killed_owner);
  RUN(a_child_leaves_its_parents_session_alone);
  return 0;
}
