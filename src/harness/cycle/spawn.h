#ifndef QUIETUS_HARNESS_CYCLE_SPAWN_H
#define QUIETUS_HARNESS_CYCLE_SPAWN_H

#include "records/cycle.h"

typedef struct spawn_failure {
  char *reason;
  bool is_passing; /* worth another try */
} spawn_failure;

#endif
