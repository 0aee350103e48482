/* Follows a feed of the whole tree until /done is created, and prints the number of changes. */

#include <covey.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int count, char** arguments) {
  covey_client* client = NULL;
  if (count != 3 || covey_client_open(arguments[1], NULL, &client) != COVEY_OK) {
    return 1;
  }
  int64_t cursor = strtoll(arguments[2], NULL, 10);
  size_t changes = 0;
  for (int is_done = 0; !is_done;) {
    covey_request* request = NULL;
    covey_feed_read(client, "/", 1, cursor, COVEY_FOREVER, NULL, 0, &request);
    if (covey_request_wait(request, COVEY_FOREVER) != COVEY_OK) {
      puts(covey_result_message(covey_request_result(request)));
      return 1;
    }
    const covey_result* result = covey_request_result(request);
    for (size_t index = 0; index < covey_result_batch_count(result); ++index) {
      const covey_batch* batch = covey_result_batch(result, index);
      const char* path = covey_change_path(covey_batch_change(batch, 0));
      is_done = is_done || (path != NULL && strcmp(path, "/done") == 0);
      changes += covey_batch_change_count(batch);
      cursor = covey_batch_zxid(batch);
    }
    covey_request_release(request);
  }
  printf("%zu\n", changes);
  covey_client_close(client);
  return 0;
}
