#include "probe/inject.windows.h"

#include <stddef.h>

#define ORDERS_MAGIC 0x5375746569755101U

bool probe_inject(const PROCESS_INFORMATION *child, const probe_orders *orders, HANDLE exit_event) {
  BOOL ours_is_emulated = FALSE, theirs_is_emulated = FALSE;
  IsWow64Process(GetCurrentProcess(), &ours_is_emulated);
  IsWow64Process(child->hProcess, &theirs_is_emulated);
  if (ours_is_emulated != theirs_is_emulated)
    return false;
  probe_orders marked = *orders;
  marked.magic = ORDERS_MAGIC;
  marked.exit_event = NULL;
  if (exit_event && !DuplicateHandle(GetCurrentProcess(), exit_event, child->hProcess,
                                     &marked.exit_event, 0, FALSE, DUPLICATE_SAME_ACCESS))
    return false;
  char *remote = VirtualAllocEx(child->hProcess, NULL, sizeof marked, MEM_COMMIT | MEM_RESERVE,
                                PAGE_READWRITE);
  /* kernel32 has the same address in every process of one architecture. */
  FARPROC load = GetProcAddress(GetModuleHandleW(L"kernel32.dll"), "LoadLibraryW");
  return remote && WriteProcessMemory(child->hProcess, remote, &marked, sizeof marked, NULL) &&
         QueueUserAPC((PAPCFUNC)(void (*)(void))load, child->hThread,
                      (ULONG_PTR)(remote + offsetof(probe_orders, library)));
}

const probe_orders *probe_find_orders(void) {
  MEMORY_BASIC_INFORMATION region;
  for (const char *at = NULL; VirtualQuery(at, &region, sizeof region); at += region.RegionSize) {
    const probe_orders *orders = region.BaseAddress;
    if (region.State == MEM_COMMIT && region.Type == MEM_PRIVATE &&
        region.Protect == PAGE_READWRITE && region.AllocationBase == region.BaseAddress &&
        orders->magic == ORDERS_MAGIC)
      return orders;
  }
  return NULL;
}
