/* One command, checked and ready to be asked for any number of cycles. */
#ifndef QUIETUS_HARNESS_PLAN_H
#define QUIETUS_HARNESS_PLAN_H

#include "host/platform.h"
#include "probe/log.h"

typedef enum purpose { FOR_STRESS, FOR_AUDIT, FOR_RUN } purpose;

typedef struct plan {
  json_t *settings;
  purpose purpose;
  char *name, *program;
  platform *where;
  int64_t cycles, seed;
  bool may_reuse_scratch;  /* it neither takes the path for a unique name nor leaves a daemon */
  int64_t timeout_ms;      /* 0 to learn one */
  json_t *expected_stdout; /* {size, hash}, or NULL */
  json_t *sought;          /* [{stream, text, rule, label?}] */
  json_t *targets;         /* for amplify; NULL until an audit has been run */
  json_t *request;         /* the part that every cycle shares */
} plan;

/* Whatever would keep it from running is fatal. Keeps a reference to the settings. */
plan *make_plan(json_t *settings, purpose why);
void free_plan(plan *command);

/* Cycles count from 1. */
int64_t seed_of(const plan *command, int64_t cycle);
/* The scratch directory may be NULL. */
json_t *make_request(const plan *command, int64_t cycle, const char *scratch, probe_mode probe);
/* A record that shows the program could not be started at all is fatal. */
void check_started(const plan *command, const json_t *record, const buffer *errors);

#endif
