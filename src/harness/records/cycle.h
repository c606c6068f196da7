/* What passes between the command and a runner: orders one way, and records the other. */
#ifndef QUIETUS_HARNESS_RECORDS_CYCLE_H
#define QUIETUS_HARNESS_RECORDS_CYCLE_H

#include "records/observations.h"
#include "support/output.h"

typedef enum output_stream { STREAM_OUT, STREAM_ERROR, STREAM_COUNT } output_stream;

/* Paths are as the program sees them. */
typedef struct cycle_request {
  char *program;   /* NULL to look for the first argument as a shell would */
  char *directory; /* NULL for the runner's own */
  char *input;     /* NULL for none */
  char **arguments, **library_path;
  char **variables; /* NAME=VALUE */
  char **sought[STREAM_COUNT];
  char **allowed;   /* the names of processes that may be left running */
  int64_t limit_ms; /* 0 for none */
  bool limit_is_learnt;
  int64_t first_look_ms;
  probe_mode probe;
  char *probe_library;
  int64_t seed;
  probe_target *targets;
  char *dump; /* NULL for none */
  /* For a wrapped command. Each set has the bit 1 << (signal - 1). */
  bool keep_going;
  uint64_t ignored_signals, blocked_signals;
} cycle_request;

typedef enum order_kind {
  ORDER_CYCLE, /* run the request, with streams of its own; one record comes back */
  ORDER_WRAP,  /* run it on the runner's streams; a record comes for each trouble, and at its end */
  ORDER_LIMIT, /* the number replaces the limit of the cycle that is running */
  ORDER_SIGNAL, /* the number is a signal that was meant for the wrapped command */
  ORDER_GO_ON,  /* the last trouble has been saved, so its process may be ended */
  ORDER_STACKS  /* the number is a process to capture; one record comes back */
} order_kind;

typedef struct runner_order {
  order_kind kind;
  int64_t number;
  cycle_request request;
} runner_order;

typedef enum cycle_ending {
  ENDING_EXITED,
  ENDING_NOT_STARTED,
  ENDING_STUCK,
  ENDING_TIMED_OUT,
  ENDING_DOUBTFUL /* a wrapped process seems stuck, but could still go on */
} cycle_ending;

typedef struct cycle_record {
  cycle_ending ending;
  char *error; /* why it was not started */
  int64_t spawn_retries, time_us;
  int64_t code; /* for a wrapped process that is stuck, the one that it is to be ended with */
  int64_t signal;
  char *crash;       /* in words; NULL for none */
  bool is_fault;     /* the crash is its own doing, and not a kill */
  bool has_vanished; /* Wine lost it, so its code means nothing */
  bool was_printing; /* when it timed out */
  output_summary outputs[STREAM_COUNT];
  char **leaked;
  process_state *processes;
  char *dump_problem;
  observations *audit;
} cycle_record;

extern const schema probe_target_schema, cycle_request_schema, runner_order_schema,
    output_summary_schema, cycle_record_schema;

#endif
