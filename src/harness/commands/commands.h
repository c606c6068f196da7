/* The subcommands. Each takes its parsed options, and returns the exit status. */
#ifndef QUIETUS_HARNESS_COMMANDS_H
#define QUIETUS_HARNESS_COMMANDS_H

#include "support/json.h"

int stress_command(json_t *options);
int audit_command(json_t *options);
int replay_command(json_t *options);
int run_command(json_t *options);
int stacks_command(json_t *options);
int report_command(json_t *options);

typedef struct subcommand {
  const char *name;
  unsigned place;
  int (*run)(json_t *options);
  const char *usage, *purpose, *description;
  const char *examples[4];
} subcommand;

extern const subcommand subcommands[6];

/* NULL gives the overview. */
void write_help(buffer *out, const subcommand *about);
void write_manual(buffer *out);

#endif
