/* Closing and releasing while other threads are inside calls. */

#include <dirent.h>
#include <pthread.h>

#include "tests/capi/support.h"

#define THREADS 4

static covey_cluster* cluster;
static covey_client* witness;

typedef struct {
  pthread_t thread;
  covey_client* client;
  const char* path;
  int64_t successes;
} Worker;

static void* write_until_closed(void* argument) {
  Worker* worker = argument;
  for (;; ++worker->successes) {
    covey_request* request = NULL;
    covey_status status =
        covey_client_create(worker->client, SIZED(worker->path), "", 0, COVEY_CREATE_SEQUENTIAL, 0,
                            NULL, NULL, NULL, 0, &request);
    if (status == COVEY_OK) {
      status = covey_request_wait(request, COVEY_FOREVER);
    }
    covey_request_release(request);
    if (status != COVEY_OK) {
      EQUAL(COVEY_CLOSED, status);
      return NULL;
    }
  }
}

static void* lock_until_closed(void* argument) {
  Worker* worker = argument;
  for (covey_status status = COVEY_OK; status == COVEY_OK;) {
    covey_request* request = NULL;
    covey_hold* hold = NULL;
    status =
        covey_lock_acquire(worker->client, SIZED("/busy"), COVEY_FOREVER, 0, NULL, 0, &request);
    if (status == COVEY_OK) {
      status = covey_request_wait(request, COVEY_FOREVER);
    }
    CHECK(status == COVEY_OK || status == COVEY_CLOSED);
    covey_request_take_hold(request, &hold);
    covey_request_release(request);
    covey_hold_check(hold);
    covey_hold_release(hold);
  }
  return NULL;
}

static void* close_client(void* client) {
  covey_client_close(client);
  return NULL;
}

static void writes_that_race_with_closing_have_true_outcomes(void) {
  for (int round = 0; round < 20; ++round) {
    char parent[32];
    char prefix[40];
    snprintf(parent, sizeof parent, "/round-%d", round);
    snprintf(prefix, sizeof prefix, "%s/", parent);
    covey_client* client = connect_to_cluster(cluster);
    OK(create(client, parent, "", 0));

    Worker workers[THREADS];
    for (int i = 0; i < THREADS; ++i) {
      workers[i] = (Worker){.client = client, .path = prefix};
      EQUAL(0, pthread_create(&workers[i].thread, NULL,
                              i % 2 == 0 ? write_until_closed : lock_until_closed, &workers[i]));
    }
    EVENTUALLY(count_children(witness, parent) > round);
    pthread_t closer;
    EQUAL(0, pthread_create(&closer, NULL, close_client, client));
    covey_client_close(client);
    EQUAL(0, pthread_join(closer, NULL));

    int64_t successes = 0;
    for (int i = 0; i < THREADS; ++i) {
      EQUAL(0, pthread_join(workers[i].thread, NULL));
      successes += workers[i].successes;
    }
    EQUAL(successes, count_children(witness, parent));
    EQUAL(0, count_children(witness, "/busy"));
  }
}

static void every_request_completes_once(void) {
  covey_hold* hold = lock(witness, "/job");
  covey_client* client = connect_to_cluster(cluster);
  covey_queue* queue = NULL;
  covey_request* waiting = NULL;
  OK(covey_queue_create(&queue));
  OK(covey_lock_acquire(client, SIZED("/job"), COVEY_FOREVER, 0, queue, 0, &waiting));
  for (int64_t tag = 1; tag < 1000; ++tag) {
    OK(covey_client_get(client, SIZED("/"), NULL, queue, tag, NULL));
  }
  covey_client_close(client);

  int completions[1000] = {0};
  for (covey_event* event = NULL; covey_queue_poll(queue, 0, &event) == COVEY_OK;) {
    const int64_t tag = covey_event_tag(event);
    EQUAL(tag == 0 ? COVEY_CLOSED : COVEY_OK, covey_event_code(event));
    ++completions[tag];
    covey_event_release(event);
  }
  for (int tag = 0; tag < 1000; ++tag) {
    EQUAL(1, completions[tag]);
  }
  covey_request_release(waiting);
  covey_queue_release(queue);
  covey_hold_release(hold);
}

static void* poll_until_closed(void* queue) {
  covey_event* event = NULL;
  covey_status status = COVEY_OK;
  while ((status = covey_queue_poll(queue, COVEY_FOREVER, &event)) == COVEY_OK) {
    covey_event_release(event);
  }
  EQUAL(COVEY_CLOSED, status);
  return NULL;
}

static void* wait_until_withdrawn(void* request) {
  const covey_status status = covey_request_wait(request, COVEY_FOREVER);
  CHECK(status == COVEY_CANCELLED || status == COVEY_CLOSED);
  return NULL;
}

static void releasing_a_handle_wakes_its_waiters(void) {
  covey_queue* queue = NULL;
  covey_request* request = NULL;
  OK(covey_queue_create(&queue));
  OK(covey_barrier_enter(witness, SIZED("/alone"), 2, COVEY_FOREVER, queue, 0, &request));
  pthread_t poller;
  pthread_t waiter;
  EQUAL(0, pthread_create(&poller, NULL, poll_until_closed, queue));
  EQUAL(0, pthread_create(&waiter, NULL, wait_until_withdrawn, request));
  EVENTUALLY(count_children(witness, "/alone") == 1);
  for (int i = 0; i < 1000; ++i) {
    OK(covey_client_get(witness, SIZED("/"), NULL, queue, 0, NULL));
  }
  covey_queue_release(queue);
  covey_request_release(request);
  EQUAL(0, pthread_join(poller, NULL));
  EQUAL(0, pthread_join(waiter, NULL));
  EVENTUALLY(count_children(witness, "/alone") == 0);
}

static void a_write_that_was_sent_to_a_frozen_server_is_unknown(void) {
  covey_client* client = connect_to_cluster(cluster);
  covey_request* write = NULL;
  OK(covey_cluster_pause(cluster, 1, NULL));
  OK(covey_client_create(client, SIZED("/maybe"), "", 0, 0, 0, NULL, NULL, NULL, 0, &write));
  covey_client_close(client);
  EQUAL(COVEY_OUTCOME_UNKNOWN, covey_request_wait(write, 0));
  covey_request_release(write);
  OK(covey_cluster_resume(cluster, 1, NULL));
}

static int count_entries(const char* path) {
  DIR* directory = opendir(path);
  CHECK(directory != NULL);
  int count = 0;
  while (readdir(directory) != NULL) { /* NOLINT(concurrency-mt-unsafe): no other thread has it. */
    ++count;
  }
  closedir(directory);
  return count;
}

static void closing_frees_descriptors_though_other_handles_remain(void) {
  const int descriptors = count_entries("/proc/self/fd");
  const int threads = count_entries("/proc/self/task");
  covey_client* client = connect_to_cluster(cluster);
  covey_hold* hold = lock(client, "/kept");
  covey_queue* queue = NULL;
  covey_watcher* watcher = NULL;
  int32_t descriptor = -1;
  OK(covey_queue_create(&queue));
  OK(covey_watcher_create(client, queue, 0, &watcher));
  OK(covey_queue_descriptor(queue, &descriptor));

  covey_client_close(client);
  EQUAL(descriptors + 1, count_entries("/proc/self/fd"));
  /* The kernel lists a thread for a moment after it has been joined. */
  EVENTUALLY(count_entries("/proc/self/task") <= threads);
  covey_queue_close_descriptor(queue);
  EQUAL(descriptors, count_entries("/proc/self/fd"));
  OK(covey_queue_descriptor(queue, &descriptor));
  covey_queue_release(queue);
  EQUAL(descriptors, count_entries("/proc/self/fd"));
  EQUAL(COVEY_LOCK_LOST, covey_hold_check(hold));

  EQUAL(COVEY_BAD_ARGUMENTS, covey_client_open("db1:port", NULL, &client));
  EQUAL(COVEY_BAD_ARGUMENTS, DONE(covey_client_sync(client, NOW)));
  covey_client_close(client);
  EQUAL(descriptors, count_entries("/proc/self/fd"));
  covey_watcher_release(watcher);
  covey_hold_release(hold);
}

int main(void) {
  cluster = start_cluster("1");
  witness = connect_to_cluster(cluster);
  RUN(closing_frees_descriptors_though_other_handles_remain);
  RUN(writes_that_race_with_closing_have_true_outcomes);
  RUN(every_request_completes_once);
  RUN(releasing_a_handle_wakes_its_waiters);
  RUN(a_write_that_was_sent_to_a_frozen_server_is_unknown);
  covey_client_close(witness);
  covey_cluster_stop(cluster);
  return 0;
}
