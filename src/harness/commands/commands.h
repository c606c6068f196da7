/* The subcommands. Each takes its parsed options, and returns the exit status. */
#ifndef QUIETUS_HARNESS_COMMANDS_COMMANDS_H
#define QUIETUS_HARNESS_COMMANDS_COMMANDS_H

#include "records/settings.h"

int stress_command(command_settings *options);
int audit_command(command_settings *options);
int replay_command(command_settings *options);
int run_command(command_settings *options);
int stacks_command(command_settings *options);
int report_command(command_settings *options);

typedef struct subcommand {
  const char *name;
  unsigned place;
  int (*run)(command_settings *options);
  const char *usage, *purpose, *description;
  const char *examples[4];
} subcommand;

extern const subcommand subcommands[6];

/* NULL gives the overview. */
void write_help(buffer *out, const subcommand *about);
void write_manual(buffer *out);

#endif
