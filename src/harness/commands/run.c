#include "commands/commands.h"

#include "schedule/wrap.h"

int run_command(command_settings *options) {
  if (!options->command)
    fatal("run needs a command after --; see quietus run --help");
  run_wrapped(options);
}
