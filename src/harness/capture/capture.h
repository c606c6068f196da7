/* Looking at a live process from outside. Frames are raw: names and lines are added later. */
#ifndef QUIETUS_HARNESS_CAPTURE_CAPTURE_H
#define QUIETUS_HARNESS_CAPTURE_CAPTURE_H

#include "records/stacks.h"

enum { MOST_FRAMES = 64 };

/* A process's modules, which still resolve addresses after it has gone. */
typedef struct address_space address_space;

typedef struct capture_options {
  uint32_t crashed_thread;   /* already stopped, or waiting for us */
  const void *crash_context; /* Windows: its CONTEXT at the fault */
  uint32_t asking_thread;    /* waiting for us in the probe, whose calls are left off its stack */
  const char *dump_path;
  char **dump_problem; /* replaced if the dump fails */
  address_space **keep;
} capture_options;

/* False, with errno or the last error set, if the process is gone or closed to us. It runs on. */
bool capture_process(uint32_t pid, const capture_options *options, process_state *process);
/* False for a frame of the probe's own. */
bool describe_address(address_space *space, uint64_t address, stack_frame *frame);
/* Their paths. */
char **list_modules(address_space *space);
bool read_memory(const address_space *space, uint64_t address, void *bytes, size_t size);
void free_address_space(address_space *space);

/* A look that disturbs nothing. False means that it is not stuck in its exit. */
bool may_be_stuck(uint32_t pid);
char *process_name(uint32_t pid);

/* Adds what the Quietus library at this anchor knows: names, and which thread is exiting. */
void read_library_state(const address_space *space, uint64_t anchor, thread_state *threads);

#endif
