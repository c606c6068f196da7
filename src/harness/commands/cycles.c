/* stress, audit and replay differ only in where their commands come from. */
#include "commands/commands.h"

#include "codec/suite.h"
#include "options/settings.h"
#include "schedule/schedule.h"
#include "store/failure.h"
#include "support/files.h"

enum { LARGEST_SUITE = 16 << 20 };

/* The command line's options replace each command's own. */
static int run_and_free(command_settings *commands, purpose why, const command_settings *options) {
  FOR_EACH (command_settings, settings, commands)
    overlay_settings(settings, options);
  int status = run_commands(commands, why, options);
  FOR_EACH (command_settings, settings, commands)
    free_settings(settings);
  arrfree(commands);
  return status;
}

static command_settings *list_of_one(command_settings settings) {
  command_settings *commands = NULL;
  APPEND(commands, settings);
  return commands;
}

static command_settings *load_suite(const char *path) {
  buffer text = read_text_file(path, "suite", LARGEST_SUITE);
  char *base = directory_of(path);
  command_settings *commands = NULL;
  char *complaint = decode_suite(text.bytes, base, &commands);
  if (complaint)
    fatal("the suite %s is malformed: %s", path, complaint);
  free(base);
  buffer_free(&text);
  return commands;
}

int stress_command(command_settings *options) {
  if (!options->suite == !options->command)
    fatal("stress needs either a command after -- or --suite; see quietus stress --help");
  return run_and_free(options->suite ? load_suite(options->suite)
                                     : list_of_one((command_settings){0}),
                      FOR_STRESS, options);
}

int audit_command(command_settings *options) {
  if (!options->command)
    fatal("audit needs a command after --; see quietus audit --help");
  return run_and_free(list_of_one((command_settings){0}), FOR_AUDIT, options);
}

int replay_command(command_settings *options) {
  if (length_of(options->command) != 1)
    fatal("replay needs the directory of one saved failure; see quietus replay --help");
  command_settings saved = load_failure(options->command[0]);
  saved.cycles = 1;
  free_texts(options->command);
  options->command = NULL;
  return run_and_free(list_of_one(saved), FOR_STRESS, options);
}
