#include "commands/commands.h"

#include "capture/capture.h"
#include "capture/phase.h"
#include "group/group.h"
#include "report/render.h"
#include "report/results.h"
#include "report/words.h"
#include "support/child.h"
#include "support/files.h"
#include "symbolise/symbolise.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

static json_t *capture_under_wine(const platform *where, uint32_t windows_pid) {
  json_t *launch = runner_launch(where);
  append_formatted(field(launch, "words"), "stacks");
  append_formatted(field(launch, "words"), "%" PRIu32, windows_pid);
  buffer output = {0};
  json_t *process =
      run_child(launch, NULL, &output) == 0 ? json_loadb(output.bytes, output.size, 0, NULL) : NULL;
  localise_paths(where, process);
  buffer_free(&output);
  json_decref(launch);
  return process;
}

int stacks_command(json_t *options) {
  const char *word = as_text(json_array_get(field(options, "command"), 0));
  char *rest;
  long long number = strtoll(word, &rest, 10);
  if (size_of_field(options, "command") != 1 || *rest || number <= 0 || number > INT32_MAX)
    fatal("stacks needs one process id, not '%s'; see quietus stacks --help", word);
  uint32_t pid = (uint32_t)number, windows_pid;
  const platform *wine = platform_of_process(pid, &windows_pid);
  json_t *process =
      wine ? capture_under_wine(wine, windows_pid) : capture_process(pid, &(capture_options){0});
  if (!process)
    fatal("cannot look at process %s: %s", word,
          !HOST_IS_WINDOWS && errno == EPERM
              ? "it is already being traced, or tracing it is not permitted (try sudo)"
              : "there is no such process, or it belongs to someone else");
  message record = {.json = json_pack("{s[o]}", "processes", process)};
  symbolise(record.json, field(options, "symbols"));

  json_t *results = new_results();
  json_t *result = new_result(text_field(process, "name"), NULL, wine ? wine : native_platform());
  json_array_append_new(field(results, "commands"), result);
  char cause[] = "it did not end";
  const json_t *group =
      add_cycle(result, NULL, 1, &record,
                &(judgement){judge_stacks(field(record.json, "processes")), cause, NULL});
  bool exiting = exiting_thread(process) != NULL;
  buffer text = {0};
  if (exiting)
    write_group(&text, group, true);
  else
    add_line(&text, "  ", "%s has not begun to exit.", text_field(process, "name"));
  if (!exiting)
    write_stacks(&text, field(record.json, "processes"), true);
  print_report(&text, stdout);
  if (field(options, "json"))
    write_json_file(text_field(options, "json"), results);
  buffer_free(&text);
  json_decref(results);
  free_message(&record);
  return exiting ? STATUS_FINDINGS : STATUS_CLEAN;
}
