#include "os/module.h"

#include "os/image.windows.h"

#include <stdlib.h>

#define ANCHOR_SECTION ".quietus"

typedef struct anchor {
  void *state;
  size_t mark;
} anchor;

/* Each copy has a section of its own, by which the later ones find the first. */
#if defined(_MSC_VER)
#pragma section(".quietus", read, write)
__declspec(allocate(".quietus")) static volatile anchor own_anchor = {NULL, 1};
#pragma section(".CRT$XCL", read)
__declspec(allocate(".CRT$XCL")) static void (*const volatile load)(void) = quietus__on_load;
#else
__attribute__((section(ANCHOR_SECTION))) static volatile anchor own_anchor = {NULL, 1};
/* 101 is the first priority open to programs. */
__attribute__((constructor(101))) static void load(void) { quietus__on_load(); }
#endif

static BOOLEAN(NTAPI *shutdown_in_progress)(void);

void *quietus__module_share(void *state, size_t mark) {
  shutdown_in_progress = (BOOLEAN(NTAPI *)(void))quietus__find_export(
      quietus__find_module("ntdll.dll"), "RtlDllShutdownInProgress");
#if defined(_MSC_VER)
  /* The read keeps the constructor from being optimised away. */
  (void)load;
#endif
  HMODULE self;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN, state,
                     &self);
  for (HMODULE module = NULL; (module = quietus__next_module(module)) != NULL;) {
    const anchor *other = quietus__find_section(module, ANCHOR_SECTION);
    if (other && other->state && other->mark == mark)
      return other->state;
  }
  own_anchor.mark = mark;
  own_anchor.state = state;
  return state;
}

bool quietus__module_is_executable(void) {
  static const char inside;
  return quietus__module_contains(GetModuleHandleW(NULL), &inside);
}

bool quietus__is_detaching(void) { return shutdown_in_progress && shutdown_in_progress(); }

bool quietus__is_inside_loader(void) { return quietus__holding_loader_lock(); }

/* Handlers run newest first, so this early one follows the executable's. A DLL's own atexit keeps
 * a private table that runs at detach, which is too late: go to the C runtime's. */
#ifdef _UCRT
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-redundant-declaration)
int __cdecl _crt_atexit(void(__cdecl *handler)(void));

void quietus__module_follow_destructors(void) { _crt_atexit(quietus__on_destructors_done); }
#else
static int destructors_done(void) {
  quietus__on_destructors_done();
  return 0;
}

void quietus__module_follow_destructors(void) {
  _onexit_t (*on_exit)(_onexit_t) =
      (_onexit_t (*)(_onexit_t))quietus__find_export(quietus__find_module("msvcrt.dll"), "_onexit");
  if (on_exit)
    on_exit(destructors_done);
}
#endif
