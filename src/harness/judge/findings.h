/* From one process's observations to findings, whose frames have been symbolised. */
#ifndef QUIETUS_HARNESS_JUDGE_FINDINGS_H
#define QUIETUS_HARNESS_JUDGE_FINDINGS_H

#include "records/findings.h"
#include "records/observations.h"

typedef struct keyed_finding {
  char *key; /* the same for findings that have one cause */
  audit_finding finding;
} keyed_finding;

keyed_finding *find_faults(const watched_process *process);

#endif
