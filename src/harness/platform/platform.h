/* Where a program runs: on this system, or under Wine in a prefix of ours. */
#ifndef QUIETUS_HARNESS_PLATFORM_PLATFORM_H
#define QUIETUS_HARNESS_PLATFORM_PLATFORM_H

#include "records/cycle.h"
#include "records/results.h"
#include "support/child.h"

typedef struct platform {
  struct platform *next;
  bool is_wine, is_windows;
  char *wine, *server, *prefix;
  char *ucrt;        /* Microsoft's, or NULL */
  bool keeps_server; /* leave it to go by itself, since programs may be left in it */
  int use_lock;      /* shared while we use the prefix; -1 otherwise */
} platform;

platform *native_platform(void);
/* Finds Wine, but starts nothing. The same arguments give the same platform. */
platform *wine_platform(const char *ucrt);
/* The Wine that a live process belongs to, and the id that the process has there. NULL if it is
 * not a Wine process. */
platform *platform_of_process(uint32_t pid, uint32_t *windows_pid);

/* Makes the prefix if need be, and starts its server. */
void open_platform(platform *where);
/* Stops the server, unless another quietus is using it. */
void close_platform(platform *where);

platform_kind kind_of_platform(const platform *where);
/* The runner's arguments can be added to it. */
child_launch runner_launch(const platform *where);
char *probe_path(const platform *where);
/* An absolute path as the program sees it, and the way back. */
char *to_program_path(const platform *where, const char *path);
char *to_host_path(const platform *where, const char *path);
/* Rewrites the path of every module in the record for the host. */
void localise_paths(const platform *where, cycle_record *record);

/* The Wine files' part. */
child_launch wine_launch(const platform *where);
const char *wine_version(const platform *where);

#endif
