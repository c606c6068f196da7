#include "os/streams.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio_ext.h>
#include <sys/stat.h>

#ifdef __GLIBC__
/* Part of glibc's ABI, though no header declares them. */
// NOLINTBEGIN(bugprone-reserved-identifier)
void _IO_list_lock(void);
void _IO_list_unlock(void);
void _IO_list_resetlock(void);
void *_IO_iter_begin(void);
void *_IO_iter_next(void *link);
FILE *_IO_iter_file(void *link);
// NOLINTEND(bugprone-reserved-identifier)

void quietus__streams_lock_list(void) { _IO_list_lock(); }
void quietus__streams_unlock_list(bool on_anothers_behalf) {
  (on_anothers_behalf ? _IO_list_resetlock : _IO_list_unlock)();
}
bool quietus__streams_may_be_unlisted(void) { return false; }

static FILE *next_file(quietus__stream *stream) {
  stream->link = stream->link ? _IO_iter_next(stream->link) : _IO_iter_begin();
  return stream->link ? _IO_iter_file(stream->link) : NULL;
}
#else
void quietus__streams_lock_list(void) {}
void quietus__streams_unlock_list(bool on_anothers_behalf) { (void)on_anothers_behalf; }
bool quietus__streams_may_be_unlisted(void) { return true; }

static FILE *next_file(quietus__stream *stream) {
  return !stream->file ? stdout : stream->file == stdout ? stderr : NULL;
}
#endif

void quietus__streams_open(void) {}

void quietus__streams_refresh(void) {}

bool quietus__stream_next(quietus__stream *stream) {
  do
    stream->file = next_file(stream);
  while (stream->file && !__fwriting(stream->file));
  if (!stream->file)
    return false;
  struct stat status;
  stream->descriptor = fileno_unlocked(stream->file);
  /* A stream without a descriptor calls its maker's code, or the allocator. */
  stream->only_writes = stream->descriptor >= 0;
  stream->has_reader =
      stream->only_writes && fstat(stream->descriptor, &status) == 0 && !S_ISREG(status.st_mode);
  return true;
}

size_t quietus__stream_pending(const quietus__stream *stream) { return __fpending(stream->file); }

bool quietus__stream_try_lock(const quietus__stream *stream) {
  return ftrylockfile(stream->file) == 0;
}

void quietus__stream_lock(const quietus__stream *stream) { flockfile(stream->file); }

void quietus__stream_unlock(const quietus__stream *stream) { funlockfile(stream->file); }

/* strerror takes the locale's locks and may allocate. */
static const char *describe(int error) {
  switch (error) {
  case ENOSPC:
    return "no space left on the device";
  case EDQUOT:
    return "the disk quota is used up";
  case EFBIG:
    return "the file is too large";
  case EPIPE:
    return "its reader has gone";
  case EBADF:
    return "its descriptor is closed";
  default:
    return "the write failed";
  }
}

const char *quietus__stream_drain(const quietus__stream *stream) {
  const char *loss = ferror_unlocked(stream->file) ? "an earlier write failed" : NULL;
  if (!__fpending(stream->file))
    return loss;
  /* stdio throws the buffer away when a non-blocking pipe is full. */
  int mode = stream->has_reader ? fcntl(stream->descriptor, F_GETFL) : -1;
  bool nonblocking = mode >= 0 && (mode & O_NONBLOCK);
  if (nonblocking)
    fcntl(stream->descriptor, F_SETFL, mode & ~O_NONBLOCK);
  if (fflush_unlocked(stream->file) != 0)
    loss = describe(errno);
  if (nonblocking)
    fcntl(stream->descriptor, F_SETFL, mode);
  return loss;
}

void quietus__stream_set_aside(const quietus__stream *stream) {
  __fsetlocking(stream->file, FSETLOCKING_BYCALLER);
}

bool quietus__streams_flush_unlisted(void) { return fflush(NULL) == 0; }
