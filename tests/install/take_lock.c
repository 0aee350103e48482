/* Starts a cluster with the `covey` on PATH, and takes a lock. */

#include <covey.h>
#include <stdio.h>

int main(void) {
  covey_cluster* cluster = NULL;
  covey_client* client = NULL;
  covey_request* request = NULL;
  covey_hold* hold = NULL;

  covey_status status = covey_cluster_start(NULL, 30000, &cluster, NULL);
  if (status == COVEY_OK) {
    status = covey_client_open(covey_cluster_address(cluster, COVEY_ALL_SERVERS), NULL, &client);
  }
  if (status == COVEY_OK) {
    status = covey_lock_acquire(client, "/job", 4, 30000, 0, NULL, 0, &request);
  }
  if (status == COVEY_OK) {
    status = covey_request_wait(request, COVEY_FOREVER);
  }
  if (status == COVEY_OK) {
    status = covey_request_take_hold(request, &hold);
  }
  if (status == COVEY_OK && covey_hold_token(hold) > 0) {
    puts("held");
  }

  covey_hold_release(hold);
  covey_request_release(request);
  covey_client_close(client);
  covey_cluster_stop(cluster);
  return status == COVEY_OK ? 0 : 1;
}
