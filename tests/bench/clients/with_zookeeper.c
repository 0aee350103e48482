#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zookeeper/zookeeper.h>

#include "workloads.h"

static void on_state(zhandle_t* client, int type, int state, const char* path, void* connected) {
  require(client != NULL && path != NULL);
  if (type == ZOO_SESSION_EVENT && state == ZOO_CONNECTED_STATE) {
    sem_post(connected);
  }
}

static void* open_client(void) {
  sem_t connected;
  sem_init(&connected, 0, 0);
  zoo_set_debug_level(ZOO_LOG_LEVEL_ERROR);
  zhandle_t* client = zookeeper_init(scenario.servers, on_state, 10000, NULL, &connected, 0);
  require(client != NULL);
  sem_wait(&connected);
  zoo_set_watcher(client, NULL);
  if (*scenario.digest != '\0') {
    zoo_add_auth(client, "digest", scenario.digest, (int)strlen(scenario.digest), NULL, NULL);
  }
  return client;
}

static void close_client(void* client) {
  zookeeper_close(client);
}

static void get_from(zhandle_t* client, const char* path) {
  int size = (int)scenario.value_bytes + 1;
  char* value = malloc((size_t)size);
  struct Stat stat;
  require(zoo_get(client, path, 0, value, &size, &stat) == ZOK);
  require(size == (int)scenario.value_bytes);
  free(value);
}

static void get(void* client) {
  get_from(client, next_path());
}

static zhandle_t* pipelined_client;

static void get_again(int status, const char* value, int size, const struct Stat* stat,
                      const void* context) {
  require(status == ZOK && value != NULL && size == (int)scenario.value_bytes && stat != NULL);
  count_step();
  require(zoo_aget(pipelined_client, next_path(), 0, get_again, context) == ZOK);
}

static void pipeline(void* client) {
  pipelined_client = client;
  for (size_t i = 0; i < scenario.workers; ++i) {
    require(zoo_aget(client, next_path(), 0, get_again, NULL) == ZOK);
  }
  pause();
}

static void set(void* client) {
  require(zoo_set(client, next_path(), scenario.value, (int)scenario.value_bytes, -1) == ZOK);
}

static void expect_children(zhandle_t* client, size_t count) {
  struct String_vector names;
  require(zoo_get_children(client, scenario.root, 0, &names) == ZOK && names.count == (int)count);
  deallocate_String_vector(&names);
}

static void list(void* client) {
  expect_children(client, scenario.nodes);
}

static void multi(void* client) {
  zoo_op_t* writes = calloc(scenario.multi_size, sizeof *writes);
  zoo_op_result_t* results = calloc(scenario.multi_size, sizeof *results);
  struct Stat stat;
  for (size_t i = 0; i < scenario.multi_size; ++i) {
    zoo_set_op_init(&writes[i], next_path(), scenario.value, (int)scenario.value_bytes, -1, &stat);
  }
  require(zoo_multi(client, (int)scenario.multi_size, writes, results) == ZOK);
  free(results);
  free(writes);
}

static void create(zhandle_t* client, char path[LONGEST_PATH], int flags) {
  new_path(path);
  require(zoo_create(client, path, scenario.value, (int)scenario.value_bytes, &ZOO_OPEN_ACL_UNSAFE,
                     flags, NULL, 0) == ZOK);
}

static void churn(void* client) {
  char path[LONGEST_PATH];
  create(client, path, 0);
  require(zoo_delete(client, path, -1) == ZOK);
}

static void registry(void* client) {
  char path[LONGEST_PATH];
  create(client, path, ZOO_EPHEMERAL);
  expect_children(client, scenario.nodes + 1);
  get_from(client, path);
  require(zoo_delete(client, path, -1) == ZOK);
  expect_children(client, scenario.nodes);
}

const struct library with_zookeeper = {open_client, close_client, get,   pipeline, set,
                                       list,        multi,        churn, registry};
