#include "os/process.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

unsigned long quietus__process_id(void) { return (unsigned long)getpid(); }

void quietus__call_in_forked_child(void (*function)(void)) { pthread_atfork(NULL, NULL, function); }

const char *quietus__last_call_name(quietus_strategy strategy) {
  return strategy == QUIETUS_JOIN ? "exit" : "_exit";
}

void quietus__last_call(quietus_strategy strategy, int code) {
  if (strategy == QUIETUS_JOIN)
    exit(code);
  _exit(code);
}

int quietus__visible_code(int code) { return code != 0 && (code & 0xff) == 0 ? 1 : code; }

void quietus__write_error(const char *text, size_t size) {
  while (size) {
    ssize_t written = write(STDERR_FILENO, text, size);
    if (written < 0 && errno == EINTR)
      continue;
    if (written <= 0)
      return;
    text += written;
    size -= (size_t)written;
  }
}
