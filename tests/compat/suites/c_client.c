// Uses ZooKeeper's C client through the loss of its server. native_clients.py runs it.

#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zookeeper/zookeeper.h>

#define EXPECT(condition) ((condition) ? (void)0 : fail(#condition))

static sem_t connections;
static sem_t changes;

static void fail(const char* condition) {
  fprintf(stderr, "failed: %s\n", condition);
  exit(1);
}

static void on_event(zhandle_t* zk, int type, int state, const char* path, void* context) {
  (void)zk, (void)path, (void)context;
  if (type == ZOO_SESSION_EVENT && state == ZOO_CONNECTED_STATE) {
    sem_post(&connections);
  } else if (type == ZOO_CHANGED_EVENT) {
    sem_post(&changes);
  }
}

static void use_nodes(zhandle_t* zk) {
  char name[64];
  EXPECT(zoo_add_auth(zk, "digest", "ann:pw", 6, NULL, NULL) == ZOK);
  EXPECT(zoo_create(zk, "/app", "old", 3, &ZOO_CREATOR_ALL_ACL, 0, NULL, 0) == ZOK);
  EXPECT(zoo_create(zk, "/app/n-", NULL, -1, &ZOO_OPEN_ACL_UNSAFE, ZOO_EPHEMERAL_SEQUENTIAL, name,
                    sizeof name) == ZOK);
  EXPECT(strcmp(name, "/app/n-0000000000") == 0);

  zoo_op_t operations[2];
  zoo_op_result_t results[2];
  zoo_delete_op_init(&operations[0], name, -1);
  zoo_check_op_init(&operations[1], "/app", 7);
  EXPECT(zoo_multi(zk, 2, operations, results) == ZBADVERSION);

  struct String_vector children;
  EXPECT(zoo_get_children(zk, "/app", 0, &children) == ZOK && children.count == 1);
  deallocate_String_vector(&children);

  char data[8];
  int size = sizeof data;
  EXPECT(zoo_get(zk, "/app", 1, data, &size, NULL) == ZOK);
  EXPECT(size == 3 && memcmp(data, "old", 3) == 0);
}

int main(int argc, char** argv) {
  EXPECT(argc == 2 && sem_init(&connections, 0, 0) == 0 && sem_init(&changes, 0, 0) == 0);
  zoo_set_debug_level(ZOO_LOG_LEVEL_ERROR);
  zhandle_t* const zk = zookeeper_init(argv[1], on_event, 20000, NULL, NULL, 0);
  EXPECT(zk != NULL && sem_wait(&connections) == 0);
  use_nodes(zk);

  puts(zoo_get_current_server(zk));
  fflush(stdout);
  getchar();

  // The session has kept its identity, its node and its watch on the new server.
  EXPECT(sem_wait(&connections) == 0);
  int status = ZCONNECTIONLOSS;
  while (status == ZCONNECTIONLOSS) {
    status = zoo_set(zk, "/app", "new", 3, -1);
  }
  EXPECT(status == ZOK && sem_wait(&changes) == 0);
  struct Stat stat;
  EXPECT(zoo_exists(zk, "/app/n-0000000000", 0, &stat) == ZOK);
  EXPECT(stat.ephemeralOwner == zoo_client_id(zk)->client_id);
  EXPECT(zookeeper_close(zk) == ZOK);
  puts("done");
  return 0;
}
