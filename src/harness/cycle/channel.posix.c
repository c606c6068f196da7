#include "cycle/channel.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

static int input_pipe, output_pipe;

void channel_open(int orders, int records, bool are_host_descriptors) {
  (void)are_host_descriptors;
  input_pipe = orders;
  output_pipe = records;
  fcntl(orders, F_SETFD, FD_CLOEXEC);
  fcntl(records, F_SETFD, FD_CLOEXEC);
  /* The command's death shows as the end of the input, and must leave time to kill the tree. */
  signal(SIGPIPE, SIG_IGN);
  /* A dump past the limit on file sizes is only a failed write. */
  signal(SIGXFSZ, SIG_IGN);
}

int channel_descriptor(void) { return input_pipe; }

size_t channel_read(char *bytes, size_t capacity) {
  ssize_t size;
  while ((size = read(input_pipe, bytes, capacity)) < 0 && errno == EINTR)
    continue;
  return size > 0 ? (size_t)size : 0;
}

void channel_write(const char *bytes, size_t size) {
  while (size) {
    ssize_t written = write(output_pipe, bytes, size);
    if (written < 0 && errno == EINTR)
      continue;
    if (written <= 0)
      return;
    bytes += written;
    size -= (size_t)written;
  }
}
