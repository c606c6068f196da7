#ifndef QUIETUS_HARNESS_SPAWN_POSIX_H
#define QUIETUS_HARNESS_SPAWN_POSIX_H

#include "cycle/tree.h"

#include <signal.h>
#include <sys/types.h>

typedef struct spawn_options {
  const int *streams;   /* three descriptors, and a process group of its own; NULL to share ours */
  const sigset_t *mask; /* the signal mask that it starts with */
  const char *log_path; /* for the probe; NULL to load none */
  bool traced;          /* from its first instruction, with all that it starts */
} spawn_options;

/* 0 on failure. */
pid_t spawn(const json_t *request, const spawn_options *options, tree_failure *failure);

#endif
