/* What an audit concluded. */
#ifndef QUIETUS_HARNESS_RECORDS_FINDINGS_H
#define QUIETUS_HARNESS_RECORDS_FINDINGS_H

#include "records/stacks.h"

typedef enum finding_kind {
  FINDING_WAIT,
  FINDING_LOCK,
  FINDING_LOADER,
  FINDING_BLOCKED,
  FINDING_DESTROYED,
  FINDING_HEAP,
  FINDING_RACE,
  FINDING_UNWRITTEN
} finding_kind;

typedef enum finding_level { LEVEL_FINDING, LEVEL_NOTE, LEVEL_SUPPRESSED } finding_level;

/* The thread that the exit conflicts with. */
typedef struct other_side {
  uint32_t id;
  char *standing; /* why it could have been in the middle of its use */
  stack_frame *frames;
} other_side;

typedef struct audit_finding {
  finding_kind kind;
  finding_level level;
  char *process, *title, *effect, *fix;
  int64_t rank, count;
  stack_frame *frames;
  other_side *other;
  probe_target *targets; /* where amplify should delay */
} audit_finding;

typedef struct audit_report {
  audit_finding *findings;  /* the worst first */
  process_state *processes; /* those that had several threads as their exit began */
  int64_t watched, code;
  bool has_overflowed;
  char **unwatched; /* sentences */
} audit_report;

/* A finding that has been reviewed. */
typedef struct suppression {
  bool is_for_any_kind;
  finding_kind kind;
  char *pattern;
} suppression;

extern const schema finding_kind_schema, finding_level_schema, audit_finding_schema,
    audit_report_schema, suppression_schema;

/* Those of LEVEL_FINDING. The report may be NULL. */
int64_t count_findings(const audit_report *audit);

#endif
