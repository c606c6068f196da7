#include "probe/imports.windows.h"

#include <string.h>

enum { MOST_HOOKS = 128, NOTIFICATION_LOADED = 1 };

typedef struct redirection {
  /* kernel32's export may be a stub that leads to kernelbase's. */
  quietus__function from[2];
  quietus__function to;
} redirection;

typedef struct loaded_library {
  ULONG flags;
  const void *path, *name;
  HMODULE base;
} loaded_library;

typedef void(CALLBACK *notification)(ULONG reason, const loaded_library *library, void *context);
typedef LONG(NTAPI *register_call)(ULONG flags, notification call, void *context, void **cookie);

static const probe_hook *all_hooks;
static size_t hook_count;
static probe_mode own_mode;
static redirection redirections[MOST_HOOKS];

quietus__function probe_redirect(quietus__function function) {
  for (size_t i = 0; function && i < hook_count; i++)
    if (redirections[i].from[0] == function || redirections[i].from[1] == function)
      return redirections[i].to;
  return function;
}

static quietus__function system_function(const wchar_t *library, const char *name) {
  return (quietus__function)GetProcAddress(GetModuleHandleW(library), name);
}

static void resolve_hooks(bool system_too) {
  for (size_t i = 0; i < hook_count; i++) {
    const probe_hook *hook = &all_hooks[i];
    redirection *found = &redirections[i];
    if (own_mode < hook->from_mode || (!hook->library && !system_too))
      continue;
    if (hook->library) {
      found->from[0] = quietus__find_export(quietus__find_module(hook->library), hook->name);
    } else {
      found->from[0] = system_function(L"kernel32.dll", hook->name);
      found->from[1] = system_function(L"kernelbase.dll", hook->name);
    }
    quietus__function original = found->from[0] ? found->from[0] : found->from[1];
    memcpy(hook->original, (const void *)&original, sizeof original);
    found->to = hook->replacement;
  }
}

static bool has_prefix(const wchar_t *text, const wchar_t *prefix, int length) {
  return CompareStringOrdinal(text, length, prefix, length, TRUE) == CSTR_EQUAL;
}

/* The system's DLLs look after their own exit. The C and C++ runtimes live among them. */
static bool is_watched(HMODULE module) {
  wchar_t path[MAX_PATH] = {0}, system[MAX_PATH];
  if (quietus__module_contains(module, &own_mode))
    return false;
  GetModuleFileNameW(module, path, MAX_PATH - 8);
  int length = (int)GetSystemDirectoryW(system, MAX_PATH - 8);
  if (module == GetModuleHandleW(NULL) || !has_prefix(path, system, length))
    return true;
  const wchar_t *name = path + length + 1;
  return has_prefix(name, L"msvc", 4) || has_prefix(name, L"ucrt", 4) ||
         has_prefix(name, L"vcruntime", 9) || has_prefix(name, L"vcomp", 5);
}

static void patch_import(quietus__function *slot) {
  quietus__function replacement = probe_redirect(*slot);
  DWORD protection;
  if (replacement != *slot &&
      VirtualProtect((void *)slot, sizeof *slot, PAGE_EXECUTE_READWRITE, &protection)) {
    *slot = replacement;
    VirtualProtect((void *)slot, sizeof *slot, protection, &protection);
  }
}

static void patch(HMODULE module) {
  if (is_watched(module))
    quietus__find_import(module, NULL, patch_import);
}

/* Windows 8 and later, and Wine, call this after binding the DLL's imports and before running it.
 */
static void CALLBACK on_library(ULONG reason, const loaded_library *library, void *context) {
  (void)context;
  if (reason != NOTIFICATION_LOADED)
    return;
  resolve_hooks(false);
  patch(library->base);
}

void probe_install_hooks(const probe_hook *hooks, size_t count, probe_mode mode) {
  all_hooks = hooks;
  hook_count = count < MOST_HOOKS ? count : MOST_HOOKS;
  own_mode = mode;
  resolve_hooks(true);
  for (HMODULE module = NULL; (module = quietus__next_module(module)) != NULL;)
    patch(module);
  void *cookie;
  register_call subscribe =
      (register_call)system_function(L"ntdll.dll", "LdrRegisterDllNotification");
  if (subscribe)
    subscribe(0, on_library, NULL, &cookie);
}
