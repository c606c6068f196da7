/* quietus-runner: the one stage that needs the program's own platform. The command starts one for
 * each parallel cycle, under Wine if need be.
 *
 *   (no arguments)    runs each request on stdin, and writes its record to stdout
 *   watch DIRECTORY   runs request.json there, and answers with event.json and record.json
 *   check             succeeds
 *   trim              trims the Wine prefix that it runs in
 *   stacks PID        writes the process's stacks to stdout */
#include "capture/capture.h"
#include "cycle/channel.h"
#include "cycle/cycle.h"
#include "cycle/prefix.h"
#include "cycle/tree.h"
#include "cycle/watch.h"
#include "os/clock.h"
#include "support/entry.h"

#include <stdlib.h>
#include <string.h>

enum { TAKE_UP_PATIENCE_MS = 30000, TAKE_UP_POLL_MS = 10 };

static int serve(void) {
  channel_open();
  bool heard = true;
  for (json_t *request; heard && (request = channel_receive()) != NULL; json_decref(request)) {
    /* A new limit may arrive just after the cycle that it was meant for. */
    if (!field(request, "program"))
      continue;
    message record;
    heard = run_cycle(request, &record);
    if (heard)
      channel_send(&record);
    free_message(&record);
  }
  tree_kill_everything();
  return STATUS_CLEAN;
}

static void write_json(const json_t *value, const char *directory, const char *name) {
  char *path = format_text("%s/%s", directory, name);
  FILE *file = open_file(path, "wb");
  if (!file || json_dumpf(value, file, JSON_COMPACT) != 0 || fclose(file) != 0)
    fatal("cannot write %s", path);
  free(path);
}

/* The command removes the file once it has saved the failure. */
static void pass_on(json_t *event, void *directory) {
  char *path = format_text("%s/event.json", (const char *)directory);
  write_json(event, directory, "event.json");
  for (int waited = 0; waited < TAKE_UP_PATIENCE_MS && can_open(path); waited += TAKE_UP_POLL_MS)
    quietus__sleep_ms(TAKE_UP_POLL_MS);
  free(path);
}

static int watch(char *directory) {
  char *path = format_text("%s/request.json", directory);
  FILE *file = open_file(path, "rb");
  json_t *request = file ? json_loadf(file, 0, NULL) : NULL;
  if (!request)
    fatal("cannot read %s", path);
  fclose(file);
  set_formatted(request, "stop_file", "%s/stop", directory);
  json_t *record = watch_command(request, pass_on, directory);
  write_json(record, directory, "record.json");
  json_decref(record);
  json_decref(request);
  free(path);
  return STATUS_CLEAN;
}

int program_main(int count, char **arguments) {
  /* Jansson's own seed comes from a service that, under Wine, loads user32 and every font. */
  json_object_seed((size_t)quietus__now_ns() | 1);
  if (count == 1)
    return serve();
  if (count == 2 && strcmp(arguments[1], "check") == 0)
    return STATUS_CLEAN;
  if (count == 2 && strcmp(arguments[1], "trim") == 0) {
    trim_prefix();
    return STATUS_CLEAN;
  }
  if (count == 3 && strcmp(arguments[1], "watch") == 0)
    return watch(arguments[2]);
  if (count != 3 || strcmp(arguments[1], "stacks") != 0)
    fatal("quietus-runner is a part of the quietus command, and is started by it");
  json_t *process =
      capture_process((uint32_t)strtoul(arguments[2], NULL, 10), &(capture_options){0});
  int status = process && json_dumpf(process, stdout, JSON_COMPACT) == 0 ? STATUS_CLEAN
                                                                         : STATUS_COULD_NOT_RUN;
  json_decref(process);
  return status;
}
