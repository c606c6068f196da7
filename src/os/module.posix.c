#include "os/module.h"

#include <elf.h>
#include <pthread.h>
#include <stdint.h>
#include <sys/auxv.h>

/* The dynamic linker binds every copy to the first definition that it finds. */
typedef struct anchor {
  void *state;
  size_t mark;
} anchor;
__attribute__((visibility("default"))) extern anchor quietus__anchor;
anchor quietus__anchor;

/* The link editor defines this at the module's own ELF header. */
// NOLINTNEXTLINE(bugprone-reserved-identifier)
__attribute__((visibility("hidden"))) extern const char __ehdr_start[];

static bool following_destructors;

/* 101 is the first priority open to programs: first to construct, last to destruct. */
__attribute__((constructor(101))) static void load(void) { quietus__on_load(); }

__attribute__((destructor(101))) static void unload(void) {
  if (following_destructors)
    quietus__on_destructors_done();
}

void *quietus__module_share(void *state, size_t mark) {
  if (!quietus__anchor.state)
    quietus__anchor = (anchor){state, mark};
  void *shared = quietus__anchor.mark == mark ? quietus__anchor.state : state;
  if (shared == state)
    pthread_atfork(NULL, NULL, quietus__on_fork_child);
  /* The CMake target links with -z nodelete, which keeps the module loaded. */
  return shared;
}

bool quietus__module_is_executable(void) {
  return getauxval(AT_PHDR) - (uintptr_t)__ehdr_start < getauxval(AT_PAGESZ);
}

void quietus__module_follow_destructors(void) { following_destructors = true; }

bool quietus__is_detaching(void) { return false; }

bool quietus__is_inside_loader(void) { return false; }
