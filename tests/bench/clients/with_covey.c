#include <covey.h>
#include <string.h>

#include "workloads.h"

static const covey_result* await(covey_request* request) {
  require(covey_request_wait(request, COVEY_FOREVER) == COVEY_OK);
  return covey_request_result(request);
}

static void finish(covey_request* request) {
  await(request);
  covey_request_release(request);
}

static void* open_client(void) {
  covey_options* options = NULL;
  covey_options_create(&options);
  if (*scenario.digest != '\0') {
    covey_options_add_credential(options, "digest", 6, scenario.digest, strlen(scenario.digest));
  }
  if (*scenario.tls_ca_file != '\0') {
    covey_options_set(options, "tls_ca_file", scenario.tls_ca_file);
  }
  covey_client* client = NULL;
  covey_request* request = NULL;
  covey_client_open(scenario.servers, options, &client);
  covey_options_release(options);
  covey_client_await_connection(client, COVEY_FOREVER, NULL, 0, &request);
  finish(request);
  return client;
}

static void close_client(void* client) {
  covey_client_close(client);
}

static void start_get(covey_client* client, covey_queue* queue, covey_request** out_request) {
  const char* path = next_path();
  require(covey_client_get(client, path, strlen(path), NULL, queue, 0, out_request) == COVEY_OK);
}

static void check_value(const covey_result* result) {
  size_t size = 0;
  require(covey_result_data(result, &size) != NULL && size == scenario.value_bytes);
}

static void get(void* client) {
  covey_request* request = NULL;
  start_get(client, NULL, &request);
  check_value(await(request));
  covey_request_release(request);
}

static void pipeline(void* client) {
  covey_queue* queue = NULL;
  covey_queue_create(&queue);
  for (size_t i = 0; i < scenario.workers; ++i) {
    start_get(client, queue, NULL);
  }
  for (covey_event* event = NULL;; count_step()) {
    require(covey_queue_poll(queue, COVEY_FOREVER, &event) == COVEY_OK);
    check_value(covey_event_result(event));
    covey_event_release(event);
    start_get(client, queue, NULL);
  }
}

static void set(void* client) {
  const char* path = next_path();
  covey_request* request = NULL;
  covey_client_set(client, path, strlen(path), scenario.value, scenario.value_bytes,
                   COVEY_ANY_VERSION, NULL, NULL, 0, &request);
  finish(request);
}

static void list(void* client) {
  covey_request* request = NULL;
  covey_client_children(client, scenario.root, strlen(scenario.root), NULL, NULL, 0, &request);
  require(covey_result_name_count(await(request)) == scenario.nodes);
  covey_request_release(request);
}

static void multi(void* client) {
  covey_transaction* writes = NULL;
  covey_transaction_create(&writes);
  for (size_t i = 0; i < scenario.multi_size; ++i) {
    const char* path = next_path();
    covey_transaction_add_set(writes, path, strlen(path), scenario.value, scenario.value_bytes,
                              COVEY_ANY_VERSION);
  }
  covey_request* request = NULL;
  covey_client_commit(client, writes, NULL, NULL, 0, &request);
  covey_transaction_release(writes);
  finish(request);
}

static void churn(void* client) {
  char path[LONGEST_PATH];
  new_path(path);
  covey_request* request = NULL;
  covey_client_create(client, path, strlen(path), scenario.value, scenario.value_bytes, 0, 0, NULL,
                      NULL, NULL, 0, &request);
  finish(request);
  covey_client_delete(client, path, strlen(path), COVEY_ANY_VERSION, NULL, NULL, 0, &request);
  finish(request);
}

/* Keeps its count from the entries that have changed, as a program would its own copy. */
static void await_instances(covey_view* view, size_t wanted) {
  static int64_t revision;
  static size_t instances;
  while (instances != wanted) {
    covey_request* request = NULL;
    covey_snapshot* snapshot = NULL;
    covey_view_await_change(view, revision, NULL, 0, &request);
    finish(request);
    covey_view_snapshot(view, revision, &snapshot);
    revision = covey_snapshot_revision(snapshot);
    instances = covey_snapshot_is_partial(snapshot) ? instances : 0;
    for (size_t i = 0; i < covey_snapshot_count(snapshot); ++i) {
      const int is_there = covey_entry_stat(covey_snapshot_entry(snapshot, i)) != NULL;
      instances = is_there ? instances + 1 : instances - 1;
    }
    covey_snapshot_release(snapshot);
  }
}

static void registry(void* client) {
  static covey_view* view;
  const char* name = strrchr(scenario.root, '/') + 1;
  const size_t root_size = (size_t)(name - 1 - scenario.root);
  covey_request* request = NULL;
  if (view == NULL) {
    covey_registry_watch(client, scenario.root, root_size, name, strlen(name), COVEY_FOREVER, NULL,
                         0, &request);
    await(request);
    covey_request_take_view(request, &view);
    covey_request_release(request);
  }
  covey_instance* instance = NULL;
  covey_registration* registration = NULL;
  covey_instance_create(name, strlen(name), "", 0, "10.0.0.1", 8, 1, &instance);
  covey_registry_register(client, scenario.root, root_size, instance, COVEY_FOREVER, NULL, 0,
                          &request);
  covey_instance_release(instance);
  await(request);
  covey_request_take_registration(request, &registration);
  covey_request_release(request);
  await_instances(view, scenario.nodes + 1);
  covey_registration_release(registration);
  await_instances(view, scenario.nodes);
}

const struct library with_covey = {open_client, close_client, get,   pipeline, set,
                                   list,        multi,        churn, registry};
