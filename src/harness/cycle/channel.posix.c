#include "cycle/channel.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

/* The command's death shows as the end of the input, and must leave time to kill the tree. */
void channel_start_reading(void) { signal(SIGPIPE, SIG_IGN); }

size_t channel_read(char *bytes, size_t capacity) {
  ssize_t size;
  while ((size = read(STDIN_FILENO, bytes, capacity)) < 0 && errno == EINTR)
    continue;
  return size > 0 ? (size_t)size : 0;
}

void channel_write(const char *bytes, size_t size) {
  while (size) {
    ssize_t written = write(STDOUT_FILENO, bytes, size);
    if (written < 0 && errno == EINTR)
      continue;
    if (written <= 0)
      return;
    bytes += written;
    size -= (size_t)written;
  }
}
