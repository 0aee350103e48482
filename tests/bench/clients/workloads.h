#ifndef WORKLOADS_H
#define WORKLOADS_H

#include <stddef.h>

struct scenario {
  const char* servers;
  const char* root;
  const char* digest;      /* It may be empty. */
  const char* tls_ca_file; /* It may be empty. */
  const char* value;
  size_t value_bytes;
  size_t nodes;
  size_t multi_size;
  size_t workers;
};

/* A step returns once its reply is checked. `pipeline` never returns, and counts its own steps. */
struct library {
  void* (*connect)(void);
  void (*close)(void* client);
  void (*get)(void* client);
  void (*pipeline)(void* client);
  void (*set)(void* client);
  void (*list)(void* client);
  void (*multi)(void* client);
  void (*churn)(void* client);
  void (*registry)(void* client);
};

extern struct scenario scenario;
extern const struct library with_covey;
extern const struct library with_zookeeper;

/* Only libcovey has these steps. Call prepare_recipe() first. */
void prepare_recipe(void (*step)(void* client), void* client);
void queue_step(void* client);
void counter_step(void* client);
void partitions_step(void* client);

enum { LONGEST_PATH = 2048 };

void require(int condition);
void count_step(void);
/* Returns each of the scenario's nodes in turn. */
const char* next_path(void);
/* Writes the path of a node that has never existed. */
void new_path(char path[LONGEST_PATH]);

#endif
