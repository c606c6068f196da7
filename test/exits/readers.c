/* Output that has to wait for a reader. The first cases want a slow one on stdout. */
#include "cases.h"

#include <fcntl.h>

#ifndef _WIN32
#include <sys/resource.h>
#include <sys/socket.h>
#endif

enum { MEGABYTE = 1 << 20 };
static char megabyte[MEGABYTE];

static int write_megabyte(void *stream) {
  return fwrite(megabyte, 1, MEGABYTE, stream) != MEGABYTE;
}

static void set_conditions(void) {
  shorten_limits();
#ifndef _WIN32
  if (argument && is(argument, "no-descriptors"))
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0});
#endif
}

static FILE *buffer_megabyte(int descriptor) {
  static char buffer[2 * MEGABYTE];
  FILE *stream = fdopen(descriptor, "wb");
  setvbuf(stream, buffer, _IOFBF, sizeof buffer);
  write_megabyte(stream);
  return stream;
}

static void big_buffer(void) {
  buffer_megabyte(dup(1));
  write_hello("first");
  set_conditions();
#ifndef _WIN32
  if (argument && is(argument, "nonblocking"))
    fcntl(1, F_SETFL, O_NONBLOCK);
#endif
}

static void big_hook(void) {
  set_conditions();
  quietus_add_hook("big", write_megabyte, stdout);
}

static void write_in_task(void *stream) {
  atomic_fetch_add(&started, 1);
  write_megabyte(stream);
}

static void start_writing_task(FILE *stream) {
  quietus_group_run(new_group(2), write_in_task, stream, NULL);
  await_started(1);
}

static void big_task(void) {
  start_writing_task(stdout);
  set_conditions();
}

THREAD(flush_as_holder) {
  quietus_thread_register("holder", QUIETUS_DISCARDABLE);
  set_stream_lock(context, true);
  atomic_fetch_add(&started, 1);
  fflush(context);
  set_stream_lock(context, false);
  quietus_blocking_begin();
  sleep_forever();
  return 0;
}

static void big_holder(void) {
  start_thread(flush_as_holder, buffer_megabyte(dup(1)));
  await_started(1);
  set_conditions();
}

static void open_channel(int ends[2]) {
#ifndef _WIN32
  if (argument && is(argument, "socket")) {
    require(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0, "no socket\n");
    return;
  }
#endif
  require(pipe(ends) == 0, "no pipe\n");
}

THREAD(log_until_parked) {
  char bytes[512];
  quietus_thread_register("logger", 0);
  for (atomic_fetch_add(&started, 1);;) {
    quietus_blocking_begin();
    bool has_ended = read((int)(size_t)context, bytes, sizeof bytes) <= 0;
    quietus_blocking_end();
    if (has_ended)
      return 0;
  }
}

static int start_own_reader(void) {
  int ends[2];
  shorten_limits();
  open_channel(ends);
  start_thread(log_until_parked, (void *)(size_t)ends[0]);
  await_started(1);
  return ends[1];
}

static void own_reader(void) { buffer_megabyte(start_own_reader()); }

static void own_reader_of_hook(void) {
  quietus_add_hook("big", write_megabyte, fdopen(start_own_reader(), "wb"));
}

THREAD(write_for_ever) {
  atomic_fetch_add(&started, 1);
  while (write((int)(size_t)context, megabyte, MEGABYTE) > 0)
    continue;
  return 0;
}

static void write_for_ever_in_task(void *descriptor) { write_for_ever(descriptor); }

static void held_beside_blocked_writer(void) {
  int ends[2];
  open_channel(ends);
  /* Long enough to hang the run, if the wait for the holder is taken for a wait for a reader. */
  quietus_configure(&(quietus_options){.deadline_ms = 600000, .grace_ms = 40});
  start_thread(write_for_ever, (void *)(size_t)ends[1]);
  start_thread(hold_stream, stdout);
  await_started(2);
}

static void task_blocked_in_write(void) {
  int ends[2];
  open_channel(ends);
  shorten_limits();
  quietus_group_run(new_group(2), write_for_ever_in_task, (void *)(size_t)ends[1], NULL);
  await_started(1);
}

const exit_case reader_cases[] = {{"big-buffer", big_buffer},
                                  {"big-hook", big_hook},
                                  {"big-task", big_task},
                                  {"big-holder", big_holder},
                                  {"own-reader", own_reader},
                                  {"own-reader-of-hook", own_reader_of_hook},
                                  {"held-beside-blocked-writer", held_beside_blocked_writer},
                                  {"task-blocked-in-write", task_blocked_in_write},
                                  {NULL, NULL}};
