#include "capture/proc.posix.h"

#include "capture/capture.h"
#include "support/text.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/futex.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

enum { LONGEST_COMM = 15, SECONDS_IN_AN_HOUR = 3600 };

buffer read_proc(const char *format, ...) {
  buffer path = {0}, content = {0};
  va_list arguments;
  va_start(arguments, format);
  buffer_format_list(&path, format, arguments);
  va_end(arguments);
  int file = open(path.bytes, O_RDONLY | O_CLOEXEC);
  buffer_free(&path);
  buffer_add(&content, "", 0);
  char block[4096];
  for (ssize_t size; file >= 0 && (size = read(file, block, sizeof block)) > 0;)
    buffer_add(&content, block, (size_t)size);
  if (file >= 0)
    close(file);
  return content;
}

uint64_t status_value(uint32_t id, const char *label, int base) {
  buffer status = read_proc("/proc/%" PRIu32 "/status", id);
  const char *line = strstr(status.bytes, label);
  uint64_t value = line ? strtoull(line + strlen(label), NULL, base) : 0;
  buffer_free(&status);
  return value;
}

static json_t *list_numbers(const char *path) {
  json_t *numbers = json_array();
  DIR *directory = opendir(path);
  for (const struct dirent *entry; directory && (entry = readdir(directory)) != NULL;) {
    long number = strtol(entry->d_name, NULL, 10);
    if (number > 0)
      json_array_append_new(numbers, json_integer(number));
  }
  if (directory)
    closedir(directory);
  return numbers;
}

json_t *list_threads(uint32_t pid) {
  char *path = format_text("/proc/%" PRIu32 "/task", pid);
  json_t *threads = list_numbers(path);
  free(path);
  return threads;
}

/* The letter of its state, or 'X'. */
static char read_stat(uint32_t id, long *parent) {
  buffer stat = read_proc("/proc/%" PRIu32 "/stat", id);
  const char *after_name = strrchr(stat.bytes, ')');
  char state = (char)(after_name && strlen(after_name) > 4 ? after_name[2] : 'X');
  *parent = state == 'X' ? 0 : strtol(after_name + 4, NULL, 10);
  buffer_free(&stat);
  return state;
}

static bool is_shared_memory(uint32_t pid, uint64_t address) {
  buffer maps = read_proc("/proc/%" PRIu32 "/maps", pid);
  bool shared = false;
  for (char *line = maps.bytes, *rest; line && *line; line = strchr(rest, '\n')) {
    uint64_t begin = strtoull(line, &rest, 16);
    if (*rest != '-')
      break;
    if (address >= begin && address < strtoull(rest + 1, &rest, 16))
      shared = strnlen(rest, 5) == 5 && rest[4] == 's';
  }
  buffer_free(&maps);
  return shared;
}

/* An interrupted sleep goes on as restart_syscall, with the same arguments. */
static bool sleeps_for_hours(uint32_t thread, long call, const uint64_t arguments[4]) {
  struct timespec span = {0};
  bool is_sleep = call == SYS_clock_nanosleep || (call == SYS_restart_syscall && arguments[0] < 16);
  if (is_sleep && !arguments[1])
    process_vm_readv((pid_t)thread, &(struct iovec){&span, sizeof span}, 1,
                     &(struct iovec){(void *)(uintptr_t)arguments[2], sizeof span}, 1, 0);
#ifdef SYS_pause
  if (call == SYS_pause)
    return true;
#endif
  return span.tv_sec >= SECONDS_IN_AN_HOUR;
}

const char *wait_of(uint32_t pid, uint32_t thread) {
  buffer line = read_proc("/proc/%" PRIu32 "/task/%" PRIu32 "/syscall", pid, thread);
  char *rest;
  long call = strtol(line.bytes, &rest, 10), parent;
  bool running = rest == line.bytes;
  uint64_t arguments[4];
  for (size_t i = 0; i < COUNT_OF(arguments); i++)
    arguments[i] = strtoull(rest, &rest, 16);
  buffer_free(&line);
  if (strchr("ZX", read_stat(thread, &parent)))
    return "gone";
  /* -1 is a thread that our last capture stopped outside any call. */
  if (running || call == -1 || call == SYS_sched_yield)
    return "none";
  if (sleeps_for_hours(thread, call, arguments))
    return "asleep";
  int operation = (int)arguments[1] & FUTEX_CMD_MASK;
  bool untimed =
      call == SYS_futex && !arguments[3] &&
      (operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET || operation == FUTEX_LOCK_PI);
  return untimed && ((arguments[1] & FUTEX_PRIVATE_FLAG) || !is_shared_memory(pid, arguments[0]))
             ? "forever"
             : "other";
}

/* A timer's signal ends any wait. */
static bool may_have_a_timer(uint32_t pid) {
  buffer timers = read_proc("/proc/%" PRIu32 "/timers", pid);
  bool has_timer = timers.size != 0;
  buffer_free(&timers);
  /* Without that file, a handler for the runtime's own tick is the next best sign. */
  uint64_t handled = status_value(pid, "\nSigCgt:", 16);
  return has_timer || (handled >> (SIGALRM - 1) & 1) || (handled >> (SIGRTMAX - 2) & 1);
}

bool may_be_stuck(uint32_t pid) {
  if (may_have_a_timer(pid))
    return false;
  json_t *threads = list_threads(pid);
  bool suspect = json_array_size(threads) != 0;
  FOR_EACH (thread, threads)
    suspect = suspect && strcmp(wait_of(pid, (uint32_t)json_integer_value(thread)), "other") != 0;
  json_decref(threads);
  return suspect;
}

char *process_name(uint32_t pid) {
  buffer name = read_proc("/proc/%" PRIu32 "/comm", pid);
  name.bytes[strcspn(name.bytes, "\n")] = '\0';
  if (strlen(name.bytes) < LONGEST_COMM)
    return buffer_take(&name);
  buffer line = read_proc("/proc/%" PRIu32 "/cmdline", pid);
  const char *longer = base_name(line.bytes);
  char *whole = copy_text(starts_with(longer, name.bytes) ? longer : name.bytes);
  buffer_free(&line);
  buffer_free(&name);
  return whole;
}

/* A process whose first thread has ended shows as a zombie while its other threads run. */
static bool is_alive(uint32_t pid, char state) {
  return state != 'X' && (state != 'Z' || status_value(pid, "\nThreads:", 10) > 1);
}

json_t *list_descendants(void) {
  json_t *everyone = list_numbers("/proc"), *children_of = json_object(), *found = json_array();
  char key[24];
  FOR_EACH (number, everyone) {
    long parent;
    uint32_t pid = (uint32_t)json_integer_value(number);
    if (is_alive(pid, read_stat(pid, &parent))) {
      snprintf(key, sizeof key, "%ld", parent);
      json_array_append(array_field(children_of, key), number);
    }
  }
  int64_t parent = getpid();
  for (size_t next = 0; parent; parent = number_field(json_array_get(found, next++), "pid")) {
    snprintf(key, sizeof key, "%" PRId64, parent);
    FOR_EACH (child, field(children_of, key)) {
      char *name = process_name((uint32_t)json_integer_value(child));
      json_array_append_new(found, json_pack("{sOsIso}", "pid", child, "parent", (json_int_t)parent,
                                             "name", text_value(name)));
      free(name);
    }
    json_object_del(children_of, key);
  }
  json_decref(children_of);
  json_decref(everyone);
  return found;
}
