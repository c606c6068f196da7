/* stress, audit and replay differ only in where their commands come from. */
#include "commands/commands.h"

#include "group/save.h"
#include "host/schedule.h"
#include "options/suite.h"
#include "options/suppressions.h"

static int run_and_free(json_t *commands, purpose why, const json_t *options) {
  int status = run_commands(commands, why, options);
  json_decref(commands);
  return status;
}

int stress_command(json_t *options) {
  if (!field(options, "suite") == !field(options, "command"))
    fatal("stress needs either a command after -- or --suite; see quietus stress --help");
  return run_and_free(field(options, "suite") ? load_suite(text_field(options, "suite"), options)
                                              : json_pack("[O]", options),
                      FOR_STRESS, options);
}

int audit_command(json_t *options) {
  if (!field(options, "command"))
    fatal("audit needs a command after --; see quietus audit --help");
  json_object_set_new(options, "suppressions", load_suppressions(field(options, "suppress")));
  return run_and_free(json_pack("[O]", options), FOR_AUDIT, options);
}

int replay_command(json_t *options) {
  if (size_of_field(options, "command") != 1)
    fatal("replay needs the directory of one saved failure; see quietus replay --help");
  json_t *directory = json_incref(json_array_get(field(options, "command"), 0));
  json_object_del(options, "command");
  if (!field(options, "cycles"))
    set_number(options, "cycles", 1);
  json_t *commands = json_pack("[o]", load_failure(as_text(directory), options));
  json_decref(directory);
  return run_and_free(commands, FOR_STRESS, options);
}
