#include "host/runner.h"

#include "support/child.h"
#include "support/files.h"

#include <stdlib.h>

enum { LONGEST_COMPLAINT = 2000 };

struct runner {
  uv_process_t process;
  uv_pipe_t pipes[3];
  unsigned open_handles;
  buffer received, complaint;
  const runner_events *events;
  void *owner;
};

static void on_closed(uv_handle_t *handle) {
  runner *self = handle->data;
  if (--self->open_handles)
    return;
  buffer_add(&self->complaint, "", 0);
  self->events->on_end(self->owner, self->complaint.bytes);
  buffer_free(&self->received);
  buffer_free(&self->complaint);
  free(self);
}

static void close_once(void *handle) {
  if (!uv_is_closing(handle))
    uv_close(handle, on_closed);
}

static void on_ended(uv_process_t *process, int64_t status, int signal_number) {
  runner *self = process->data;
  if (status || signal_number)
    buffer_format(&self->complaint, "(status %lld, signal %d)", (long long)status, signal_number);
  close_once(process);
  for (size_t i = 0; i < COUNT_OF(self->pipes); i++)
    close_once(&self->pipes[i]);
}

static void on_output(uv_stream_t *stream, ssize_t size, const uv_buf_t *block) {
  runner *self = stream->data;
  if (size < 0)
    uv_read_stop(stream);
  if (size <= 0)
    return;
  if (stream == (uv_stream_t *)&self->pipes[2]) {
    if (self->complaint.size < LONGEST_COMPLAINT)
      buffer_add(&self->complaint, block->base, (size_t)size);
    return;
  }
  buffer_add(&self->received, block->base, (size_t)size);
  for (message record; decode_message(&self->received, &record); free_message(&record))
    self->events->on_record(self->owner, &record);
}

runner *start_runner(const platform *where, const runner_events *events, void *owner) {
  runner *self = allocate(sizeof *self);
  *self = (runner){.open_handles = 4, .events = events, .owner = owner};
  uv_stdio_container_t streams[3];
  uv_file theirs[3];
  /* Real pipes: libuv's own are sockets on Linux, which Wine reads differently. */
  for (int i = 0; i < 3; i++) {
    uv_file ends[2];
    int result = uv_pipe(ends, i ? UV_NONBLOCK_PIPE : 0, i ? 0 : UV_NONBLOCK_PIPE);
    if (result != 0)
      fatal("cannot make a pipe: %s; try a lower --jobs", uv_strerror(result));
    uv_pipe_init(uv_default_loop(), &self->pipes[i], 0);
    uv_pipe_open(&self->pipes[i], ends[i ? 0 : 1]);
    self->pipes[i].data = self;
    theirs[i] = ends[i ? 1 : 0];
    streams[i] = (uv_stdio_container_t){.flags = UV_INHERIT_FD, .data.fd = theirs[i]};
  }
  /* Out of reach of the terminal's signals, which are ours to handle. On Windows it keeps a hidden
   * console for its programs to inherit. */
  uv_process_options_t options = {.exit_cb = on_ended,
                                  .stdio = streams,
                                  .stdio_count = 3,
                                  .flags = HOST_IS_WINDOWS ? UV_PROCESS_WINDOWS_HIDE_CONSOLE
                                                           : UV_PROCESS_DETACHED};
  json_t *launch = runner_launch(where);
  self->process.data = self;
  int result = start_child(uv_default_loop(), &self->process, launch, options);
  if (result != 0)
    fatal("cannot start %s: %s", as_text(json_array_get(field(launch, "words"), 0)),
          uv_strerror(result));
  json_decref(launch);
  for (int i = 0; i < 3; i++) {
    uv_fs_t request;
    uv_fs_close(NULL, &request, theirs[i], NULL);
    if (i)
      uv_read_start((uv_stream_t *)&self->pipes[i], lend_block, on_output);
  }
  return self;
}

void send_to_runner(runner *process, json_t *request) {
  buffer frame = {0};
  if (uv_is_closing((uv_handle_t *)&process->pipes[0]))
    return;
  encode_message(&(message){.json = request}, &frame);
  send_bytes((uv_stream_t *)&process->pipes[0], &frame);
}

void dismiss_runner(runner *process) { close_once(&process->pipes[0]); }
