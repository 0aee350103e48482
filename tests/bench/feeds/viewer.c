/* Prints the size of a subtree's view whenever that changes. The subtree must only grow. */

#include <covey.h>
#include <stdio.h>
#include <string.h>

int main(int count, char** arguments) {
  covey_client* client = NULL;
  covey_request* request = NULL;
  if (count != 3 || covey_client_open(arguments[1], NULL, &client) != COVEY_OK) {
    return 1;
  }
  covey_subtree_watch(client, arguments[2], strlen(arguments[2]), COVEY_FOREVER, NULL, 0, &request);
  covey_view* view = NULL;
  int64_t revision = 0;
  size_t size = 0;
  while (covey_request_wait(request, COVEY_FOREVER) == COVEY_OK) {
    if (view == NULL) {
      covey_request_take_view(request, &view);
    }
    covey_request_release(request);
    covey_snapshot* changes = NULL;
    covey_view_snapshot(view, revision, &changes);
    revision = covey_snapshot_revision(changes);
    size = (covey_snapshot_is_partial(changes) ? size : 0) + covey_snapshot_count(changes);
    covey_snapshot_release(changes);
    if (printf("%zu\n", size) < 0 || fflush(stdout) != 0) {
      break;
    }
    covey_view_await_change(view, revision, NULL, 0, &request);
  }
  return 1;
}
