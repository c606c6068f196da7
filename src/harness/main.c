#include "commands/commands.h"
#include "options/command_line.h"
#include "report/render.h"
#include "support/entry.h"
#include "support/text.h"

#include <string.h>

static const subcommand *find_subcommand(const char *name) {
  for (size_t i = 0; name && i < COUNT_OF(subcommands); i++)
    if (strcmp(subcommands[i].name, name) == 0)
      return &subcommands[i];
  return NULL;
}

static int show(buffer *text, int status) {
  print_report(text, status ? stderr : stdout);
  buffer_free(text);
  return status;
}

int program_main(int count, char **arguments) {
  /* Reachable to the end, since `run` does not come back here. */
  static command_settings options;
  const char *first = count > 1 ? arguments[1] : NULL;
  const subcommand *chosen = find_subcommand(first);
  buffer text = {0};
  if (!chosen) {
    if (!first || is_listed(first, "-h --help help"))
      write_help(&text, count > 2 ? find_subcommand(arguments[2]) : NULL);
    else if (strcmp(first, "--version") == 0)
      buffer_add_text(&text, "quietus " QUIETUS_VERSION "\n");
    else if (strcmp(first, "--manual") == 0)
      write_manual(&text);
    else
      fatal("unknown %s %s; see quietus --help", *first == '-' ? "option" : "command", first);
    return show(&text, first ? STATUS_CLEAN : STATUS_COULD_NOT_RUN);
  }
  char *complaint = parse_command_line(arguments + 2, chosen->place, &options);
  if (complaint)
    fatal("%s; see quietus %s --help", complaint, chosen->name);
  if (!options.wants_help)
    return chosen->run(&options);
  write_help(&text, chosen);
  return show(&text, STATUS_CLEAN);
}
