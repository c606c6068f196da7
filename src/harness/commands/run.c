#include "commands/commands.h"

#include "cycle/tree.h"
#include "cycle/watch.h"
#include "group/group.h"
#include "group/save.h"
#include "host/wine_watch.h"
#include "image/file.h"
#include "options/settings.h"
#include "plan/program.h"
#include "report/render.h"
#include "report/results.h"
#include "report/words.h"
#include "support/files.h"
#include "support/quoting.h"
#include "symbolise/symbolise.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct wrapped {
  const json_t *options;
  plan *command; /* NULL for a Linux command */
  const platform *where;
  json_t *results, *result;
  char *dump;
} wrapped;

static void save_results(const wrapped *step) {
  if (field(step->options, "json"))
    write_json_file(text_field(step->options, "json"), step->results);
}

/* Everything goes to stderr, since stdout is the command's. */
static void explain(json_t *event, void *context) {
  wrapped *step = context;
  localise_paths(step->where, event);
  symbolise(event, field(step->options, "symbols"));
  message record = {.json = event};
  char cause[] = "it did not end";
  judgement outcome = {judge_stacks(field(event, "processes")), cause, NULL};
  json_t *group = add_cycle(step->result, NULL, 1, &record, &outcome);
  save_failure(&(failure){step->options, step->options, step->command, step->result, group, 1,
                          &record, NULL, step->dump});
  if (field_is(event, "ending", "doubtful"))
    note("a process seems stuck in its exit, but could still go on; leaving it");
  else if (field_is(event, "ending", "timeout"))
    note("the command reached its --timeout; ending it");
  else if (step->where->is_windows)
    note("a process cannot finish its exit; ending it with code %" PRId64,
         number_field(event, "ended_with"));
  else
    note("a process cannot finish its exit; killing it");
  buffer text = {0};
  write_group(&text, group, false);
  print_report(&text, stderr);
  buffer_free(&text);
  save_results(step);
}

static bool is_windows_program(const char *word) {
  char *program = find_program(word, NULL);
  bool is_windows = program && is_pe_file(program);
  free(program);
  return is_windows;
}

/* A Linux command goes to execvp as it came, so its words need not be UTF-8. */
static json_t *make_run_request(wrapped *step, json_t *options) {
  json_t *words = field(options, "command"), *request;
  if (HOST_IS_WINDOWS || is_windows_program(as_text(json_array_get(words, 0)))) {
    step->command = make_plan(options, FOR_RUN);
    step->where = step->command->where;
    request = make_request(step->command, 1, NULL, PROBE_WATCH);
  } else {
    request =
        json_pack("{sOsO*}", "arguments", words, "library_path", field(options, "library-path"));
  }
  set_number(request, "limit_ms", duration_ms(text_field(options, "timeout")));
  if (flag_field(options, "dump")) {
    step->dump = format_text("%s/memory.dmp", temporary_directory());
    char *seen = to_program_path(step->where, step->dump);
    set_text(request, "dump", seen);
    free(seen);
  }
  return request;
}

int run_command(json_t *options) {
  const json_t *words = field(options, "command");
  if (!words)
    fatal("run needs a command after --; see quietus run --help");
  wrapped step = {.options = options, .where = native_platform(), .results = new_results()};
  json_t *request = make_run_request(&step, options);
  char *name = shell_command_line(words);
  step.result = new_result(name, words, step.where);
  json_array_append_new(field(step.results, "commands"), step.result);
  free(name);

  json_t *record = step.where->is_wine
                       ? watch_under_wine(step.command->where, request, explain, &step)
                       : watch_command(request, explain, &step);
  if (step.command)
    check_started(step.command, record, NULL);
  else if (field(record, "error"))
    fatal("cannot start %s: %s", as_text(json_array_get(words, 0)), text_field(record, "error"));
  if (!number_field(step.result, "cycles"))
    add_cycle(step.result, NULL, 1, &(message){.json = record},
              &(judgement){VERDICT_OK, NULL, NULL});
  save_results(&step);
  remove_temporary_directory();
  /* A Linux parent sees eight bits, and must not take a Windows failure for success. */
  if (step.where->is_wine && number_field(record, "code") && !(number_field(record, "code") & 0xff))
    set_number(record, "code", 1);
  tree_exit_alike(record);
}
