/* The steps that only libcovey has: the queue, the counter and partitions. */

#include <covey.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "workloads.h"

#define PATH recipe_path, strlen(recipe_path)

enum { PUTS_IN_FLIGHT = 500 };

static char recipe_path[LONGEST_PATH];

static const covey_result* result_of(covey_request* request) {
  require(covey_request_wait(request, COVEY_FOREVER) == COVEY_OK);
  return covey_request_result(request);
}

static void complete(covey_request* request) {
  result_of(request);
  covey_request_release(request);
}

static covey_request* start_put(covey_client* client) {
  covey_request* request = NULL;
  covey_jobs_put(client, PATH, scenario.value, scenario.value_bytes, 0, 0, NULL, 0, &request);
  return request;
}

static void fill_queue(covey_client* client) {
  complete(start_put(client));
  for (size_t left = scenario.nodes - 1; left > 0;) {
    covey_request* puts[PUTS_IN_FLIGHT];
    size_t count = 0;
    for (; count < PUTS_IN_FLIGHT && left > 0; --left) {
      puts[count++] = start_put(client);
    }
    for (size_t i = 0; i < count; ++i) {
      complete(puts[i]);
    }
  }
}

void queue_step(void* client) {
  covey_request* request = NULL;
  covey_hold* job = NULL;
  size_t size = 0;
  complete(start_put(client));
  covey_jobs_take(client, PATH, COVEY_FOREVER, NULL, 0, &request);
  require(covey_result_data(result_of(request), &size) != NULL && size == scenario.value_bytes);
  covey_request_take_hold(request, &job);
  covey_request_release(request);
  covey_job_finish(job, NULL, 0, &request);
  complete(request);
  covey_hold_release(job);
}

void counter_step(void* client) {
  static __thread int64_t last;
  covey_request* request = NULL;
  covey_counter_add(client, PATH, 1, NULL, NULL, 0, &request);
  const int64_t value = covey_result_count(result_of(request));
  require(value > last);
  last = value;
  covey_request_release(request);
}

struct member {
  covey_client* client;
  covey_view* view; /* It is NULL while the member is away. */
  pthread_t thread;
  size_t owned;
};

/* The last member comes and goes. */
static struct member* members;
static pthread_mutex_t shares_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t shares_changed = PTHREAD_COND_INITIALIZER;

static void report_share(struct member* member, size_t owned) {
  pthread_mutex_lock(&shares_lock);
  member->owned = owned;
  pthread_cond_signal(&shares_changed);
  pthread_mutex_unlock(&shares_lock);
}

/* Makes `holds`, which has an element for each partition, match the snapshot. */
static size_t update_holds(covey_view* view, const covey_snapshot* snapshot, covey_hold** holds) {
  int64_t* tokens = calloc(scenario.nodes, sizeof *tokens);
  for (size_t i = 0; i < covey_snapshot_count(snapshot); ++i) {
    const covey_entry* entry = covey_snapshot_entry(snapshot, i);
    tokens[strtoul(strrchr(covey_entry_path(entry), '/') + 1, NULL, 10)] =
        covey_stat_czxid(covey_entry_stat(entry));
  }
  size_t owned = 0;
  for (size_t i = 0; i < scenario.nodes; ++i) {
    if (holds[i] != NULL && covey_hold_token(holds[i]) != tokens[i]) {
      covey_hold_release(holds[i]);
      holds[i] = NULL;
    }
    if (holds[i] == NULL && tokens[i] != 0) {
      covey_partitions_take_hold(view, (int32_t)i, tokens[i], &holds[i]);
    }
    owned += holds[i] != NULL;
  }
  free(tokens);
  return owned;
}

static void* follow_partitions(void* argument) {
  struct member* member = argument;
  covey_hold** holds = calloc(scenario.nodes, sizeof *holds);
  covey_snapshot* snapshot = NULL;
  for (covey_status changed = COVEY_OK;
       changed == COVEY_OK && covey_view_snapshot(member->view, 0, &snapshot) == COVEY_OK;) {
    covey_request* request = NULL;
    report_share(member, update_holds(member->view, snapshot, holds));
    covey_view_await_change(member->view, covey_snapshot_revision(snapshot), NULL, 0, &request);
    changed = covey_request_wait(request, COVEY_FOREVER);
    covey_request_release(request);
    covey_snapshot_release(snapshot);
  }
  update_holds(member->view, NULL, holds);
  report_share(member, 0);
  free(holds);
  return NULL;
}

static void join(struct member* member) {
  covey_request* request = NULL;
  covey_partitions_join(member->client, PATH, (int32_t)scenario.nodes, NULL, 0, COVEY_FOREVER, NULL,
                        0, &request);
  result_of(request);
  covey_request_take_view(request, &member->view);
  covey_request_release(request);
  require(pthread_create(&member->thread, NULL, follow_partitions, member) == 0);
}

static int is_settled(size_t count) {
  size_t total = 0;
  for (size_t i = 0; i < count; ++i) {
    if (members[i].owned < scenario.nodes / count ||
        members[i].owned > (scenario.nodes + count - 1) / count) {
      return 0;
    }
    total += members[i].owned;
  }
  return total == scenario.nodes;
}

static void settle(size_t count) {
  pthread_mutex_lock(&shares_lock);
  while (!is_settled(count)) {
    pthread_cond_wait(&shares_changed, &shares_lock);
  }
  pthread_mutex_unlock(&shares_lock);
}

static void start_members(covey_client* spare) {
  members = calloc(scenario.workers + 1, sizeof *members);
  members[scenario.workers].client = spare;
  for (size_t i = 0; i < scenario.workers; ++i) {
    members[i].client = with_covey.connect();
    join(&members[i]);
  }
  settle(scenario.workers);
}

void partitions_step(void* client) {
  (void)client;
  struct member* last = &members[scenario.workers];
  if (last->view == NULL) {
    join(last);
  } else {
    covey_view_release(last->view);
    pthread_join(last->thread, NULL);
    last->view = NULL;
  }
  settle(scenario.workers + (last->view != NULL));
}

void prepare_recipe(void (*step)(void*), void* client) {
  snprintf(recipe_path, sizeof recipe_path, "%s/recipe-%d", scenario.root, (int)getpid());
  if (step == queue_step) {
    fill_queue(client);
  } else if (step == partitions_step) {
    start_members(client);
  }
}
