/* These run in a scratch directory. */
#include "cases.h"

#include <fcntl.h>

#ifdef _WIN32
#include <io.h>
#include <malloc.h>
#define pipe(ends) _pipe(ends, 64, O_BINARY)
#define FULL_DEVICE "Z:\\dev\\full"
#else
#define FULL_DEVICE "/dev/full"
#endif

static FILE *write_hello(const char *name) {
  FILE *file = fopen(name, "wb");
  require(file && fputs("hello", file) >= 0, "cannot write\n");
  return file;
}

/* More than msvcrt has room for in its table. */
static void many_streams(void) {
  write_hello("first");
  for (char name[] = "a"; *name <= 'z'; ++*name)
    write_hello(name);
  write_hello("last");
}

THREAD(hold_stream) {
  set_stream_lock(context, true);
  atomic_fetch_add(&started, 1);
  sleep_forever();
  return 0;
}

static void stream_held(void) {
  shorten_limits();
  FILE *first = write_hello("first");
  write_hello("last");
  start_thread(hold_stream, argument ? stdout : first);
  await_started(1);
}

THREAD(read_stdin) {
  atomic_fetch_add(&started, 1);
  require(getchar() == EOF && context, "stdin gave a character\n");
  return 0;
}

static void stdin_read(void) {
  int ends[2];
  require(pipe(ends) == 0 && dup2(ends[0], 0) == 0, "no pipe\n");
  write_hello("first");
  write_hello("last");
  start_thread(read_stdin, NULL);
  await_started(1);
  sleep_ms(2);
}

#ifdef _WIN32
THREAD(hold_heap) {
  HeapLock(context);
  atomic_fetch_add(&started, 1);
  sleep_forever();
  return 0;
}

static void heap_held(void) {
  write_hello("first");
  write_hello("last");
  quietus_remove_at_exit("temporary");
  write_hello("temporary");
  start_thread(hold_heap, (void *)_get_heap_handle());
  await_started(1);
}
#endif

static void disk_full(void) { write_hello(FULL_DEVICE); }

static void earlier_write_failed(void) { fflush(write_hello(FULL_DEVICE)); }

THREAD(print_forever) {
  for (atomic_fetch_add(&started, 1);;)
    fputs(" more", context);
  return 0;
}

static void still_printing(void) {
  start_thread(print_forever, stdout);
  await_started(1);
}

/* The next three are for a slow reader: a megabyte waits in the buffer, in a hook, or in a task. */
enum { MEGABYTE = 1 << 20 };
static char megabyte[MEGABYTE];

static int write_megabyte(void *stream) {
  return fwrite(megabyte, 1, MEGABYTE, stream) != MEGABYTE;
}

static void big_buffer(void) {
  static char buffer[2 * MEGABYTE];
  shorten_limits();
  FILE *copy = fdopen(dup(1), "wb");
  setvbuf(copy, buffer, _IOFBF, sizeof buffer);
  write_megabyte(copy);
  write_hello("first");
#ifndef _WIN32
  if (argument)
    fcntl(1, F_SETFL, O_NONBLOCK);
#endif
}

static void big_hook(void) {
  shorten_limits();
  quietus_add_hook("big", write_megabyte, stdout);
}

static void write_in_task(void *stream) {
  atomic_fetch_add(&started, 1);
  write_megabyte(stream);
}

static void big_task(void) {
  shorten_limits();
  quietus_group_run(new_group(2), write_in_task, stdout, NULL);
  await_started(1);
}

const exit_case stream_cases[] = {{"many-streams", many_streams},
                                  {"stream-held", stream_held},
                                  {"stdin-read", stdin_read},
#ifdef _WIN32
                                  {"heap-held", heap_held},
#endif
                                  {"disk-full", disk_full},
                                  {"earlier-write-failed", earlier_write_failed},
                                  {"still-printing", still_printing},
                                  {"big-buffer", big_buffer},
                                  {"big-hook", big_hook},
                                  {"big-task", big_task},
                                  {NULL, NULL}};
