/* Each C runtime in the process has streams of its own, so each is reached through its exports. */
#include "os/streams.h"

#include "os/census.h"
#include "os/image.windows.h"

#include <io.h>
#include <stddef.h>
#include <string.h>

enum { STANDARD_STREAMS = 3, MSVCRT_STREAMS = 20, MSVCRT_FIRST_STREAM_LOCK = 16 };
enum { FLAG_WRITING = 0x2, MSVCRT_FLAG_ERROR = 0x20, MAX_RUNTIMES = 8 };

/* msvcrt's FILE is public. Wine 8 gives its UCRT the same one. */
typedef struct classic_file {
  char *next;
  int room;
  char *base;
  int flags;
  int descriptor;
  int one_character;
  int buffer_size;
  char *temporary_name;
} classic_file;

typedef struct runtime {
  int (*flush)(FILE *file);
  intptr_t (*handle_of)(int descriptor);
  /* msvcrt and its numbered successors: */
  classic_file *table;
  void (*lock_number)(int number);
  void (*unlock_number)(int number);
  int (*write)(int descriptor, const void *bytes, unsigned size);
  /* UCRT; the two for locks perhaps in msvcrt too: */
  FILE *(*standard_stream)(unsigned index);
  void (*lock)(FILE *file);
  void (*unlock)(FILE *file);
  int (*flush_unlocked)(FILE *file);
  int (*failed)(FILE *file);
  int (*descriptor_of)(FILE *file);
  int (*buffer_fields)(FILE *file, char ***base, char ***next, int **room);
} runtime;

static runtime runtimes[MAX_RUNTIMES];
static unsigned runtime_count;

/* Stores the exports, whose names follow one another, in the fields from `first` on. */
static bool bind_exports(void *first, HMODULE module, const char *names) {
  for (char *field = first; *names;
       names += strlen(names) + 1, field += sizeof(quietus__function)) {
    quietus__function function = quietus__find_export(module, names);
    if (!function)
      return false;
    memcpy(field, (const void *)&function, sizeof function);
  }
  return true;
}

#define BIND(field, names)                                                                         \
  bind_exports((char *)&found + offsetof(runtime, field), module, names "\0")

static void add_runtime(const runtime *found) {
  for (unsigned i = 0; i < runtime_count; i++)
    if (found->table
            ? found->table == runtimes[i].table
            : !runtimes[i].table && found->standard_stream(1) == runtimes[i].standard_stream(1))
      return;
  if (runtime_count < MAX_RUNTIMES)
    runtimes[runtime_count++] = *found;
}

/* Wine 8's UCRT is msvcrt underneath, table and all, and its fflush(NULL) hides errors. */
static classic_file *table_behind(const runtime *crt) {
  char **base, **next;
  int *room;
  crt->buffer_fields(crt->standard_stream(0), &base, &next, &room);
  return (void *)room < (void *)base ? (classic_file *)crt->standard_stream(0) : NULL;
}

static void add_universal(HMODULE module) {
  runtime found = {0};
  if (BIND(flush, "fflush\0_get_osfhandle") &&
      BIND(standard_stream, "__acrt_iob_func\0_lock_file\0_unlock_file\0_fflush_nolock\0ferror\0_"
                            "fileno\0_get_stream_buffer_pointers"))
    add_runtime(&found);
}

static void add_classic(HMODULE module) {
  runtime found = {.table = (classic_file *)(ULONG_PTR)quietus__find_export(module, "_iob")};
  /* Wine numbers the streams' locks differently, so a number serves only where these are missing.
   */
  if (!BIND(lock, "_lock_file\0_unlock_file"))
    found.lock = NULL;
  if (found.table && BIND(flush, "fflush\0_get_osfhandle") &&
      BIND(lock_number, "_lock\0_unlock\0_write"))
    add_runtime(&found);
}

void quietus__streams_refresh(void) {
  runtime_count = 0;
#ifdef _MSC_VER
  /* Under /MT ours is in no DLL. */
  add_runtime(&(runtime){fflush, _get_osfhandle, NULL, NULL, NULL, NULL, __acrt_iob_func,
                         _lock_file, _unlock_file, _fflush_nolock, ferror, _fileno,
                         _get_stream_buffer_pointers});
#endif
  add_universal(quietus__find_module("ucrtbase.dll"));
  add_universal(quietus__find_module("ucrtbased.dll"));
  static const char *const classic[] = {"msvcrt.dll", "msvcr90.dll", "msvcr100.dll", "msvcr110.dll",
                                        "msvcr120.dll"};
  for (size_t i = 0; i < sizeof classic / sizeof *classic; i++)
    add_classic(quietus__find_module(classic[i]));
}

static const runtime *runtime_of(const quietus__stream *stream) {
  return &runtimes[(stream->position - 1) / MSVCRT_STREAMS];
}

static int slot_of(const quietus__stream *stream) {
  return (int)((stream->position - 1) % MSVCRT_STREAMS);
}

static classic_file *classic_of(const quietus__stream *stream) {
  return &runtime_of(stream)->table[slot_of(stream)];
}

/* In both layouts the flags follow the three buffer fields, whose order UCRT gives away. */
static volatile int *flags_of(const quietus__stream *stream) {
  const runtime *crt = runtime_of(stream);
  if (crt->table)
    return &classic_of(stream)->flags;
  char **base, **next;
  int *room;
  crt->buffer_fields(stream->file, &base, &next, &room);
  return (void *)room > (void *)base ? room + 1 : (int *)(base + 1);
}

static bool select_written_stream(quietus__stream *stream) {
  const runtime *crt = runtime_of(stream);
  if (!crt->table && slot_of(stream) >= STANDARD_STREAMS && !table_behind(crt))
    return false;
  stream->file =
      crt->table ? (FILE *)classic_of(stream) : crt->standard_stream((unsigned)slot_of(stream));
  return (*flags_of(stream) & FLAG_WRITING) != 0;
}

/* Wine makes each stream's lock on first use, from the heap. A C runtime of its that has been
 * loaded but has not started yet shows no written stream, and so is left alone. */
void quietus__streams_open(void) {
  /* A DLL that is loaded late must not wait for a stream under the loader lock. */
  if (!quietus__is_wine() || (quietus__holding_loader_lock() && quietus__has_other_threads()))
    return;
  quietus__streams_refresh();
  for (quietus__stream stream = {0}; ++stream.position <= runtime_count * MSVCRT_STREAMS;)
    if (select_written_stream(&stream)) {
      quietus__stream_lock(&stream);
      quietus__stream_unlock(&stream);
    }
}

/* The tables never move. */
void quietus__streams_lock_list(void) {}

void quietus__streams_unlock_list(bool on_anothers_behalf) { (void)on_anothers_behalf; }

bool quietus__stream_next(quietus__stream *stream) {
  while (++stream->position <= runtime_count * MSVCRT_STREAMS) {
    if (!select_written_stream(stream))
      continue;
    const runtime *crt = runtime_of(stream);
    stream->descriptor =
        crt->table ? classic_of(stream)->descriptor : crt->descriptor_of(stream->file);
    /* A program without a console has standard streams that lead nowhere. */
    if (stream->descriptor < 0)
      continue;
    /* UCRT aborts when asked for the handle of a standard descriptor that was closed. */
    DWORD type = GetFileType(stream->descriptor < STANDARD_STREAMS
                                 ? GetStdHandle(STD_INPUT_HANDLE - (DWORD)stream->descriptor)
                                 : (HANDLE)crt->handle_of(stream->descriptor));
    stream->has_reader = type != FILE_TYPE_DISK;
    /* A console write does not always show as NtWriteFile. */
    stream->only_writes = type == FILE_TYPE_CHAR;
    return true;
  }
  return false;
}

bool quietus__stream_try_lock(const quietus__stream *stream) {
  (void)stream;
  return false;
}

void quietus__stream_lock(const quietus__stream *stream) {
  const runtime *crt = runtime_of(stream);
  if (!crt->lock)
    crt->lock_number(MSVCRT_FIRST_STREAM_LOCK + slot_of(stream));
  else
    crt->lock(stream->file);
}

void quietus__stream_unlock(const quietus__stream *stream) {
  const runtime *crt = runtime_of(stream);
  if (!crt->lock)
    crt->unlock_number(MSVCRT_FIRST_STREAM_LOCK + slot_of(stream));
  else
    crt->unlock(stream->file);
}

size_t quietus__stream_pending(const quietus__stream *stream) {
  const runtime *crt = runtime_of(stream);
  char **base, **next;
  int *room;
  if (crt->table) {
    base = &classic_of(stream)->base;
    next = &classic_of(stream)->next;
  } else {
    crt->buffer_fields(stream->file, &base, &next, &room);
  }
  return *base && *next > *base ? (size_t)(*next - *base) : 0;
}

/* msvcrt exports no flush that skips the lock. */
static bool drain_classic(const runtime *crt, const quietus__stream *stream) {
  classic_file *file = classic_of(stream);
  int size = (int)quietus__stream_pending(stream);
  if (!size)
    return true;
  file->next = file->base;
  file->room = 0;
  return crt->write(file->descriptor, file->base, (unsigned)size) == size;
}

const char *quietus__stream_drain(const quietus__stream *stream) {
  const runtime *crt = runtime_of(stream);
  bool failed_before =
      crt->table ? (*flags_of(stream) & MSVCRT_FLAG_ERROR) != 0 : crt->failed(stream->file) != 0;
  SetLastError(0);
  if (crt->table ? drain_classic(crt, stream) : crt->flush_unlocked(stream->file) == 0)
    return failed_before ? "an earlier write failed" : NULL;
  switch (GetLastError()) {
  case ERROR_DISK_FULL:
  case ERROR_HANDLE_DISK_FULL:
    return "no space left on the device";
  case ERROR_BROKEN_PIPE:
  case ERROR_NO_DATA:
    return "its reader has gone";
  default:
    return "the write failed";
  }
}

void quietus__stream_set_aside(const quietus__stream *stream) {
  /* fflush(NULL) tests this flag before it takes a stream's lock. */
  *flags_of(stream) &= ~FLAG_WRITING;
}

/* msvcrt fills its table from the front, and a closed stream keeps its descriptor's number. */
static bool has_unlisted(const runtime *crt) {
  const classic_file *table = crt->table ? crt->table : table_behind(crt);
  return !table || table[MSVCRT_STREAMS - 1].descriptor != 0;
}

bool quietus__streams_may_be_unlisted(void) {
  for (unsigned i = 0; i < runtime_count; i++)
    if (has_unlisted(&runtimes[i]))
      return true;
  return false;
}

bool quietus__streams_flush_unlisted(void) {
  bool delivered = true;
  for (unsigned i = 0; i < runtime_count; i++)
    if (has_unlisted(&runtimes[i]) && runtimes[i].flush(NULL) != 0)
      delivered = false;
  return delivered;
}
