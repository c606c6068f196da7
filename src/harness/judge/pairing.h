/* The audit's rules: which exit-time uses pair with which threads. */
#ifndef QUIETUS_HARNESS_JUDGE_PAIRING_H
#define QUIETUS_HARNESS_JUDGE_PAIRING_H

#include "records/findings.h"
#include "records/observations.h"

/* Uses from one stack are one pair, whatever their objects. It points into the process. */
typedef struct use_pair {
  finding_kind kind;
  const probe_use *at_exit;
  const probe_use *other; /* NULL for a wait that nobody ever answered */
  const char *standing;   /* why the other could have been in the middle of its use */
  int64_t count;
  probe_target *targets;
} use_pair;

use_pair *find_pairs(const watched_process *process);
void free_pairs(use_pair *pairs);

#endif
