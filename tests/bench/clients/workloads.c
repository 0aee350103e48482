/* The steps in C, through libcovey and through libzookeeper_mt. */

#include "workloads.h"

#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

struct scenario scenario;

static const struct library* library;
static void (*step)(void* client);
static char** paths;
static size_t paths_taken;
static size_t steps;

void require(int condition) {
  if (!condition) {
    abort();
  }
}

void count_step(void) {
  __atomic_fetch_add(&steps, 1, __ATOMIC_RELAXED);
}

static size_t next_number(void) {
  return __atomic_fetch_add(&paths_taken, 1, __ATOMIC_RELAXED);
}

const char* next_path(void) {
  return paths[next_number() % scenario.nodes];
}

void new_path(char path[LONGEST_PATH]) {
  snprintf(path, LONGEST_PATH, "%s/%d-%zu", scenario.root, (int)getpid(), next_number());
}

static size_t setting(const char* name) {
  return strtoul(getenv(name), NULL, 10);
}

static void read_scenario(const char* servers) {
  char* value = malloc(setting("VALUE_BYTES") + 1);
  scenario = (struct scenario){.servers = servers,
                               .root = getenv("ROOT"),
                               .digest = getenv("DIGEST"),
                               .tls_ca_file = getenv("TLS_CA_FILE"),
                               .value = value,
                               .value_bytes = setting("VALUE_BYTES"),
                               .nodes = setting("NODES"),
                               .multi_size = setting("MULTI_SIZE"),
                               .workers = setting("WORKERS")};
  for (size_t i = 0; i < scenario.value_bytes; ++i) {
    value[i] = (char)rand();
  }
  paths = calloc(scenario.nodes, sizeof *paths);
  for (size_t i = 0; i < scenario.nodes; ++i) {
    char path[LONGEST_PATH];
    snprintf(path, sizeof path, "%s/%zu", scenario.root, i);
    paths[i] = strdup(path);
  }
}

static void open_and_close(void* unused) {
  (void)unused;
  library->close(library->connect());
}

static void choose_step(const char* name) {
  const struct {
    const char* name;
    void (*step)(void*);
  } choices[] = {
      {"get", library->get},           {"pipeline", library->pipeline}, {"set", library->set},
      {"list", library->list},         {"multi", library->multi},       {"churn", library->churn},
      {"registry", library->registry}, {"sessions", open_and_close},    {"queue", queue_step},
      {"counter", counter_step},       {"partitions", partitions_step},
  };
  for (size_t i = 0; i < sizeof choices / sizeof *choices; ++i) {
    step = strcmp(choices[i].name, name) == 0 ? choices[i].step : step;
  }
  require(step != NULL);
}

static void* repeat(void* client) {
  for (;; count_step()) {
    step(client);
  }
  return NULL;
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static size_t steps_so_far(void) {
  return __atomic_load_n(&steps, __ATOMIC_RELAXED);
}

/* An interval ends with a step, so that slow steps are counted fairly. */
static void report(void) {
  double began = now();
  for (size_t before = 0;;) {
    poll(NULL, 0, (int)setting("INTERVAL_MS"));
    for (const size_t reached = steps_so_far(); steps_so_far() == reached;) {
      poll(NULL, 0, 1);
    }
    const double ended = now();
    const size_t reached = steps_so_far();
    printf("%f\n", (double)(reached - before) / (ended - began));
    fflush(stdout);
    began = ended;
    before = reached;
  }
}

int main(int argc, char** argv) {
  require(argc == 4);
  library = strcmp(argv[1], "covey") == 0 ? &with_covey : &with_zookeeper;
  choose_step(argv[2]);
  read_scenario(argv[3]);
  void* client = library->connect();
  prepare_recipe(step, client);
  const int is_one_thread = step == library->pipeline || step == partitions_step;
  for (size_t i = 0; i < (is_one_thread ? 1 : scenario.workers); ++i) {
    pthread_t thread;
    client = step == queue_step || step == counter_step ? library->connect() : client;
    require(pthread_create(&thread, NULL, repeat, client) == 0);
  }
  report();
}
