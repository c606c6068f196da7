#include "support/child.h"

#include <stdlib.h>
#ifdef __linux__
#include <sys/personality.h>
#endif

static char **make_environment(json_t *changes) {
  uv_env_item_t *items;
  int count = 0;
  uv_os_environ(&items, &count);
  char **entries =
      (char **)allocate(((size_t)count + json_object_size(changes) + 1) * sizeof(char *));
  size_t size = 0;
  for (int i = 0; i < count; i++)
    if (!field(changes, items[i].name))
      entries[size++] = format_text("%s=%s", items[i].name, items[i].value);
  uv_os_free_environ(items, count);
  const char *name;
  json_t *value;
  json_object_foreach (changes, name, value)
    entries[size++] = format_text("%s=%s", name, as_text(value));
  return entries;
}

static void free_list(char **list) {
  for (char **entry = list; entry && *entry; entry++)
    free(*entry);
  free((void *)list);
}

/* Debian's Wine has no preloader, so a random layout now and then takes an address that it needs.
 */
static int spawn(uv_loop_t *loop, uv_process_t *process, const uv_process_options_t *options,
                 bool fixed_addresses) {
#ifdef __linux__
  unsigned long before = (unsigned long)personality(0xffffffff);
  if (fixed_addresses)
    personality(before | ADDR_NO_RANDOMIZE);
  int result = uv_spawn(loop, process, options);
  personality(before);
  return result;
#else
  (void)fixed_addresses;
  return uv_spawn(loop, process, options);
#endif
}

int start_child(uv_loop_t *loop, uv_process_t *process, const json_t *launch,
                uv_process_options_t options) {
  options.args = (char **)allocate((size_of_field(launch, "words") + 1) * sizeof(char *));
  FOR_EACH (word, field(launch, "words"))
    options.args[word_at.index] = copy_text(as_text(word));
  options.file = options.args[0];
  options.env =
      field(launch, "environment") ? make_environment(field(launch, "environment")) : NULL;
  int result = spawn(loop, process, &options, flag_field(launch, "fixed_addresses"));
  free_list(options.env);
  free_list(options.args);
  return result;
}

void lend_block(uv_handle_t *handle, size_t wanted, uv_buf_t *block) {
  static char bytes[65536];
  (void)handle;
  (void)wanted;
  *block = uv_buf_init(bytes, sizeof bytes);
}

static void on_sent(uv_write_t *request, int status) {
  (void)status;
  free(request->data);
  free(request);
}

void send_bytes(uv_stream_t *stream, buffer *bytes) {
  uv_write_t *request = allocate(sizeof *request);
  unsigned size = (unsigned)bytes->size;
  request->data = buffer_take(bytes);
  uv_buf_t block = uv_buf_init(request->data, size);
  if (uv_write(request, stream, &block, 1, on_sent) != 0)
    on_sent(request, 0);
}

static void on_output(uv_stream_t *stream, ssize_t size, const uv_buf_t *block) {
  if (size > 0)
    buffer_add(stream->data, block->base, (size_t)size);
  else if (size < 0)
    uv_read_stop(stream);
}

static void on_ended(uv_process_t *process, int64_t status, int signal_number) {
  *(int64_t *)process->data = signal_number ? -1 : status;
}

static void close_handle(uv_handle_t *handle, void *unused) {
  (void)unused;
  uv_close(handle, NULL);
}

static void on_shut(uv_shutdown_t *request, int status) {
  (void)status;
  uv_close((uv_handle_t *)request->handle, NULL);
}

/* `quietus run` keeps SIGCHLD blocked for its own use, and libuv needs it for the while. */
static void run_to_the_end(uv_loop_t *loop) {
#ifdef __linux__
  sigset_t child, before;
  sigemptyset(&child);
  sigaddset(&child, SIGCHLD);
  sigprocmask(SIG_UNBLOCK, &child, &before);
  uv_run(loop, UV_RUN_DEFAULT);
  sigprocmask(SIG_SETMASK, &before, NULL);
#else
  uv_run(loop, UV_RUN_DEFAULT);
#endif
}

int64_t run_child(const json_t *launch, const char *input, buffer *output) {
  uv_loop_t loop;
  uv_loop_init(&loop);
  uv_pipe_t pipes[2];
  uv_stdio_container_t streams[3] = {
      {.flags = UV_IGNORE}, {.flags = UV_IGNORE}, {.flags = UV_IGNORE}};
  for (int i = 0; i < 2; i++)
    if (i ? output != NULL : input != NULL) {
      uv_pipe_init(&loop, &pipes[i], 0);
      streams[i].flags =
          (uv_stdio_flags)(UV_CREATE_PIPE | (i ? UV_WRITABLE_PIPE : UV_READABLE_PIPE));
      streams[i].data.stream = (uv_stream_t *)&pipes[i];
    }
  int64_t status = -1;
  uv_process_t process = {.data = &status};
  uv_shutdown_t shutting;
  /* Detached, so that Ctrl+C leaves it to finish while we tidy up. */
  uv_process_options_t options = {.exit_cb = on_ended,
                                  .stdio = streams,
                                  .stdio_count = 3,
                                  .flags = UV_PROCESS_DETACHED | UV_PROCESS_WINDOWS_HIDE};
  if (start_child(&loop, &process, launch, options) == 0) {
    if (input) {
      buffer bytes = {0};
      buffer_add_text(&bytes, input);
      send_bytes((uv_stream_t *)&pipes[0], &bytes);
      uv_shutdown(&shutting, (uv_stream_t *)&pipes[0], on_shut);
    }
    if (output) {
      pipes[1].data = output;
      uv_read_start((uv_stream_t *)&pipes[1], lend_block, on_output);
    }
    run_to_the_end(&loop);
  }
  uv_walk(&loop, close_handle, NULL);
  uv_run(&loop, UV_RUN_DEFAULT);
  uv_loop_close(&loop);
  return status;
}
