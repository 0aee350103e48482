/* The workloads in C, through libcovey and through libzookeeper_mt. */

#include <covey.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <zookeeper/zookeeper.h>

#define NODES 2000
#define VALUE_SIZE 100
#define IN_FLIGHT 100

static char paths[NODES][16];
static double interval_seconds;

static void insist(int condition) {
  if (!condition) {
    abort();
  }
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* Counts one reply, and returns the path to get next. One thread at a time calls it. */
static const char* count(size_t value_size) {
  static size_t replies;
  static size_t reported;
  static double began;
  insist(value_size == VALUE_SIZE);
  if (replies % 64 == 0 && now() - began >= interval_seconds) {
    if (replies > 0) {
      printf("%f\n", (double)(replies - reported) / (now() - began));
      fflush(stdout);
    }
    reported = replies;
    began = now();
  }
  return paths[++replies % NODES];
}

static size_t size_of(const covey_result* result) {
  size_t size = 0;
  covey_result_data(result, &size);
  return size;
}

static void ours_one_at_a_time(covey_client* client) {
  for (const char* path = paths[0];;) {
    covey_request* request = NULL;
    covey_client_get(client, path, strlen(path), NULL, NULL, 0, &request);
    covey_request_wait(request, COVEY_FOREVER);
    path = count(size_of(covey_request_result(request)));
    covey_request_release(request);
  }
}

static void ours_pipelined(covey_client* client) {
  covey_queue* queue = NULL;
  covey_queue_create(&queue);
  for (int i = 0; i < IN_FLIGHT; ++i) {
    insist(covey_client_get(client, paths[i], strlen(paths[i]), NULL, queue, 0, NULL) == COVEY_OK);
  }
  for (covey_event* event = NULL; covey_queue_poll(queue, COVEY_FOREVER, &event) == COVEY_OK;) {
    const char* path = count(size_of(covey_event_result(event)));
    covey_event_release(event);
    insist(covey_client_get(client, path, strlen(path), NULL, queue, 0, NULL) == COVEY_OK);
  }
}

static void theirs_one_at_a_time(zhandle_t* client) {
  for (const char* path = paths[0];;) {
    char value[2 * VALUE_SIZE];
    int size = sizeof value;
    struct Stat stat;
    insist(zoo_get(client, path, 0, value, &size, &stat) == ZOK);
    path = count((size_t)size);
  }
}

static zhandle_t* pipelined_client;

static void get_again(int status, const char* value, int size, const struct Stat* stat,
                      const void* context) {
  insist(status == ZOK && value != NULL && stat != NULL);
  insist(zoo_aget(pipelined_client, count((size_t)size), 0, get_again, context) == ZOK);
}

static void theirs_pipelined(zhandle_t* client) {
  pipelined_client = client;
  for (int i = 0; i < IN_FLIGHT; ++i) {
    insist(zoo_aget(client, paths[i], 0, get_again, NULL) == ZOK);
  }
  pause();
}

int main(int argc, char** argv) {
  insist(argc == 5);
  const int pipelined = strcmp(argv[2], "pipeline") == 0;
  interval_seconds = strtod(argv[4], NULL) / 1000;
  for (int i = 0; i < NODES; ++i) {
    snprintf(paths[i], sizeof paths[i], "/clients/%d", i);
  }

  if (strcmp(argv[1], "covey") == 0) {
    covey_client* client = NULL;
    insist(covey_client_open(argv[3], NULL, &client) == COVEY_OK);
    (pipelined ? ours_pipelined : ours_one_at_a_time)(client);
  } else {
    zoo_set_debug_level(ZOO_LOG_LEVEL_ERROR);
    zhandle_t* client = zookeeper_init(argv[3], NULL, 10000, NULL, NULL, 0);
    insist(client != NULL);
    while (zoo_state(client) != ZOO_CONNECTED_STATE) {
      poll(NULL, 0, 1);
    }
    (pipelined ? theirs_pipelined : theirs_one_at_a_time)(client);
  }
  return 1;
}
