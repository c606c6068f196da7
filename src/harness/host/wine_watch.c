#include "host/wine_watch.h"

#include "support/child.h"
#include "support/files.h"

#include <signal.h>
#include <stdlib.h>

enum { POLL_MS = 100 };

typedef struct watcher {
  uv_process_t process;
  const char *directory;
  void (*report)(json_t *event, void *context);
  void *context;
  int ended_by;
} watcher;

/* NULL until the whole file is there. */
static json_t *take_json(const char *directory, const char *name, void (*use)(json_t *, void *),
                         void *context) {
  char *path = format_text("%s/%s", directory, name);
  json_t *value = json_load_file(path, 0, NULL);
  if (value && use)
    use(value, context);
  if (value)
    remove_tree(path);
  free(path);
  return value;
}

static void on_poll(uv_timer_t *timer) {
  const watcher *self = timer->data;
  json_decref(take_json(self->directory, "event.json", self->report, self->context));
}

/* A terminal's Ctrl+C reaches the program through Wine. Windows has no other signals, so for the
 * rest the runner ends the tree. */
static void on_signal(uv_signal_t *handle, int signal_number) {
  watcher *self = handle->data;
  self->ended_by = signal_number;
  if (signal_number != SIGINT || uv_guess_handle(0) != UV_TTY) {
    char *path = format_text("%s/stop", self->directory);
    write_file(path, "", 0);
    free(path);
  }
}

static void on_ended(uv_process_t *process, int64_t status, int signal_number) {
  (void)status;
  (void)signal_number;
  uv_stop(process->loop);
}

json_t *watch_under_wine(platform *where, const json_t *request,
                         void (*report)(json_t *event, void *context), void *context) {
  static const int ending_signals[] = {SIGINT, SIGTERM, SIGHUP};
  static uv_signal_t signals[COUNT_OF(ending_signals)];
  static uv_timer_t timer;
  static watcher self;
  self = (watcher){.directory = temporary_directory(), .report = report, .context = context};
  where->keeps_server = true;
  open_platform(where);
  char *path = format_text("%s/request.json", self.directory);
  char *seen = to_program_path(where, self.directory);
  write_json_file(path, request);
  json_t *launch = runner_launch(where);
  append_formatted(field(launch, "words"), "watch");
  append_formatted(field(launch, "words"), "%s", seen);
  uv_stdio_container_t streams[3];
  for (int i = 0; i < 3; i++) {
    streams[i] = (uv_stdio_container_t){.flags = UV_INHERIT_FD, .data.fd = i};
    uv_signal_init(uv_default_loop(), &signals[i]);
    signals[i].data = &self;
    uv_signal_start(&signals[i], on_signal, ending_signals[i]);
  }
  uv_timer_init(uv_default_loop(), &timer);
  timer.data = &self;
  uv_timer_start(&timer, on_poll, POLL_MS, POLL_MS);
  if (start_child(
          uv_default_loop(), &self.process, launch,
          (uv_process_options_t){.exit_cb = on_ended, .stdio = streams, .stdio_count = 3}) == 0)
    uv_run(uv_default_loop(), UV_RUN_DEFAULT);
  json_t *record = take_json(self.directory, "record.json", NULL, NULL);
  if (!record && !self.ended_by)
    fatal("Wine (%s) ended without running the command to its end", where->wine);
  record = record ? record : json_object();
  if (self.ended_by && (!field(record, "code") || number_field(record, "code")))
    set_number(record, "signal", self.ended_by);
  json_decref(launch);
  free(seen);
  free(path);
  return record;
}
