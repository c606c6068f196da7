#include "os/module.h"

#include "os/image.windows.h"

#ifdef _MSC_VER
#pragma section(".quietus", read, write)
__declspec(allocate(".quietus"))
#else
__attribute__((section(".quietus")))
#endif
static volatile quietus__module_anchor own_anchor = {NULL, 1};

static BOOLEAN(NTAPI *shutdown_in_progress)(void);

void *quietus__module_share(void *state, size_t mark) {
  shutdown_in_progress = (BOOLEAN(NTAPI *)(void))quietus__find_in_ntdll("RtlDllShutdownInProgress");
  HMODULE self;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN, state,
                     &self);
  for (HMODULE module = NULL; (module = quietus__next_module(module)) != NULL;) {
    const IMAGE_SECTION_HEADER *section = quietus__find_section(module, ".quietus");
    quietus__module_anchor *other = section ? quietus__at(module, section->VirtualAddress) : NULL;
    if (other && other->state && other->mark == mark)
      return other->state;
  }
  own_anchor.mark = mark;
  own_anchor.state = state;
  return state;
}

bool quietus__module_is_executable(void) {
  return quietus__module_contains(GetModuleHandleW(NULL), (const void *)&shutdown_in_progress);
}

bool quietus__is_detaching(void) { return shutdown_in_progress && shutdown_in_progress(); }

bool quietus__is_inside_loader(void) { return quietus__holding_loader_lock(); }
