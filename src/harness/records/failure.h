/* A saved failure's failure.json, but for its settings, which are stored as a suite's are. */
#ifndef QUIETUS_HARNESS_RECORDS_FAILURE_H
#define QUIETUS_HARNESS_RECORDS_FAILURE_H

#include "records/cycle.h"

/* A copy of the file that an @ argument named. */
typedef struct response_file {
  int64_t word; /* its place in the command */
  char *name;
} response_file;

typedef struct failure_versions {
  char *release, *system;
  char *program, *build_id, *wine; /* each may be NULL */
} failure_versions;

typedef struct failure_manifest {
  int64_t format, cycle;
  response_file *response_files;
  failure_versions versions;
  probe_target *targets;
} failure_manifest;

extern const schema failure_manifest_schema;

#endif
