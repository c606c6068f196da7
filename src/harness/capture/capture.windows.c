#include "capture/modules.windows.h"

#include "os/image.windows.h"
#include "probe/handles.windows.h"
#include "probe/log.h"
#include "support/text.h"

#include <dbghelp.h>
#include <stdlib.h>
#include <string.h>

enum { HASHED_STACK = 512 };
enum { PROCESS_ACCESS = PROCESS_QUERY_INFORMATION | PROCESS_VM_READ | PROCESS_DUP_HANDLE };
enum { THREAD_ACCESS = THREAD_QUERY_INFORMATION | THREAD_GET_CONTEXT | THREAD_SUSPEND_RESUME };

#if defined(_M_X64)
#define MACHINE IMAGE_FILE_MACHINE_AMD64
#define REGISTERS(context) (context).Rip, (context).Rbp, (context).Rsp
#elif defined(_M_IX86)
#define MACHINE IMAGE_FILE_MACHINE_I386
#define REGISTERS(context) (context).Eip, (context).Ebp, (context).Esp
#else
#define MACHINE IMAGE_FILE_MACHINE_ARM64
#define REGISTERS(context) (context).Pc, (context).Fp, (context).Sp
#endif

typedef LONG(NTAPI *next_thread_call)(HANDLE, HANDLE, ACCESS_MASK, ULONG, ULONG, HANDLE *);

/* StackWalk64 passes its callbacks no context. With these it loads no symbols, which is most of
 * DbgHelp's time. */
static const address_space *walking;

static BOOL CALLBACK read_for_walk(HANDLE process, DWORD64 address, void *bytes, DWORD size,
                                   DWORD *read) {
  (void)process;
  bool complete = read_memory(walking, address, bytes, size);
  if (read)
    *read = complete ? size : 0;
  return complete;
}

static void *CALLBACK function_for_walk(HANDLE process, DWORD64 address) {
  return MACHINE == IMAGE_FILE_MACHINE_AMD64 ? function_entry_at(walking, address)
                                             : SymFunctionTableAccess64(process, address);
}

static DWORD64 CALLBACK base_for_walk(HANDLE process, DWORD64 address) {
  (void)process;
  return module_base_at(walking, address);
}

/* On x64 DbgHelp needs only a handle that it knows, and getting to know another process is slow. */
static HANDLE walker_for(HANDLE process) {
  return MACHINE == IMAGE_FILE_MACHINE_AMD64 ? GetCurrentProcess() : process;
}

static json_t *walk_stack(address_space *space, HANDLE process, HANDLE thread, CONTEXT context,
                          bool is_asking) {
  const DWORD64 start[] = {REGISTERS(context)};
  STACKFRAME64 frame = {.AddrPC = {start[0], 0, AddrModeFlat},
                        .AddrFrame = {start[1], 0, AddrModeFlat},
                        .AddrStack = {start[2], 0, AddrModeFlat}};
  json_t *frames = json_array();
  walking = space;
  bool passed_probe = false;
  for (int depth = 0; depth < MOST_FRAMES; depth++) {
    if (!StackWalk64(MACHINE, walker_for(process), thread, &frame, &context, read_for_walk,
                     function_for_walk, base_for_walk, NULL) ||
        (depth && !frame.AddrPC.Offset))
      break;
    json_t *described = describe_address(space, frame.AddrPC.Offset - (depth != 0));
    if (described)
      json_array_append_new(frames, described);
    else if (is_asking && !passed_probe)
      json_array_clear(frames);
    passed_probe = passed_probe || !described;
  }
  return frames;
}

static uint64_t hash_state(const address_space *space, CONTEXT context) {
  const DWORD64 start[] = {REGISTERS(context)};
  unsigned char stack[HASHED_STACK] = {0};
  read_memory(space, start[2], stack, sizeof stack);
#if defined(_M_X64)
  uint64_t hash = hash_bytes(&context.Rax, offsetof(CONTEXT, Rip) - offsetof(CONTEXT, Rax), 0);
  hash = hash_bytes(context.FltSave.XmmRegisters, sizeof context.FltSave.XmmRegisters, hash);
#elif defined(_M_IX86)
  uint64_t hash = hash_bytes(&context.Edi, offsetof(CONTEXT, Eip) - offsetof(CONTEXT, Edi), 0);
#else
  uint64_t hash =
      hash_bytes(context.V, sizeof context.V, hash_bytes(context.X, sizeof context.X, 0));
#endif
  return hash_bytes(stack, sizeof stack, hash);
}

static const char *exact_name(const json_t *frame) {
  return flag_field(frame, "exact") ? text_field(frame, "export") : "";
}

static bool is_own_business(HANDLE process, uint32_t handle) {
  HANDLE copy;
  if (!DuplicateHandle(process, (HANDLE)(uintptr_t)handle, GetCurrentProcess(), &copy, 0, FALSE,
                       DUPLICATE_SAME_ACCESS))
    return false;
  bool own = probe_is_private_signal(copy) || GetProcessIdOfThread(copy) == GetProcessId(process);
  CloseHandle(copy);
  return own;
}

static const char *wait_of(HANDLE process, DWORD id, const json_t *frames,
                           const probe_status *status) {
  const char *call = exact_name(json_array_get(frames, 0));
  /* A wait on an SRW lock never ends by itself, though Wine's on a critical section wakes to log.
   */
  bool in_lock = false, in_call = starts_with(call, "Nt") || starts_with(call, "Zw");
  FOR_EACH (frame, frames)
    in_lock = in_lock || is_listed(exact_name(frame), "RtlAcquireSRWLockExclusive "
                                                      "RtlAcquireSRWLockShared "
                                                      "RtlEnterCriticalSection "
                                                      "RtlpWaitForCriticalSection");
  if (!in_call || strcmp(call + 2, "YieldExecution") == 0 ||
      (strcmp(call + 2, "DelayExecution") == 0 && status->yielding_thread == id))
    return "none";
  bool waiting = starts_with(call + 2, "Wait") || starts_with(call + 2, "Delay"), untimed = false;
  if (waiting && in_lock)
    return "lock";
  for (const probe_waiter *waiter = status->waiters; waiter < status->waiters + PROBE_MAX_WAITERS;
       waiter++)
    if (atomic_load(&waiter->thread) == id && !untimed)
      untimed = !waiter->unexamined_handle || is_own_business(process, waiter->unexamined_handle);
  /* The loader's pool threads wait here for work that only this process gives them. */
  return waiting && (untimed || strcmp(call + 2, "WaitForWorkViaWorkerFactory") == 0) ? "forever"
                                                                                      : "other";
}

static json_t *describe_thread(address_space *space, HANDLE process, HANDLE thread,
                               const probe_status *status, const capture_options *options) {
  DWORD id = GetThreadId(thread);
  CONTEXT context = {.ContextFlags = CONTEXT_FULL};
  if (id == options->crashed_thread)
    memcpy(&context, options->crash_context, sizeof context);
  else if (!GetThreadContext(thread, &context))
    return NULL;
  json_t *frames = walk_stack(space, process, thread, context, id == options->asking_thread);
  json_t *described =
      json_pack("{sIsssIso}", "id", (json_int_t)id, "wait", wait_of(process, id, frames, status),
                "state", (json_int_t)hash_state(space, context), "frames", frames);
  if (id == options->crashed_thread)
    set_flag(described, "crashed", true);
  /* UCRT's exit leaves no frame that has a name. */
  if (id == status->exiting_thread)
    set_text(described, "phase", status->phase == PHASE_HANDLERS ? "handlers" : "last_call");
  return described;
}

/* One thread is held at a time. Under Wine a thread has no context to give until its creator has
 * finished making it, so holding them all could wait for ever. */
static json_t *describe_threads(address_space *space, HANDLE process, const probe_status *status,
                                const capture_options *options) {
  next_thread_call next_thread =
      (next_thread_call)quietus__find_export(GetModuleHandleW(L"ntdll.dll"), "NtGetNextThread");
  json_t *threads = json_array();
  HANDLE previous = NULL, thread;
  for (; next_thread && next_thread(process, previous, THREAD_ACCESS, 0, 0, &thread) == 0;
       previous = thread) {
    if (previous)
      CloseHandle(previous);
    SuspendThread(thread);
    json_t *described = describe_thread(space, process, thread, status, options);
    ResumeThread(thread);
    if (described)
      json_array_append_new(threads, described);
  }
  if (previous)
    CloseHandle(previous);
  return threads;
}

static void dump(HANDLE process, uint32_t pid, const char *path) {
  wchar_t *wide_path = widen(path);
  HANDLE file = CreateFileW(wide_path, GENERIC_WRITE, 0, NULL, CREATE_ALWAYS, 0, NULL);
  if (file == INVALID_HANDLE_VALUE ||
      !MiniDumpWriteDump(process, pid, file, MiniDumpWithFullMemory, NULL, NULL, NULL))
    note("no memory dump of process %u: error %lu", pid, GetLastError());
  CloseHandle(file);
  free(wide_path);
}

json_t *capture_process(uint32_t pid, const capture_options *options) {
  HANDLE process = OpenProcess(PROCESS_ACCESS, FALSE, pid);
  if (!process)
    return NULL;
  address_space *space = open_address_space(process);
  SymSetOptions(SYMOPT_DEFERRED_LOADS | SYMOPT_FAIL_CRITICAL_ERRORS | SYMOPT_NO_PROMPTS);
  HANDLE walked = walker_for(process);
  SymInitialize(walked, "", walked == process);
  probe_status status = {0};
  uint64_t status_address = find_probe_status(space);
  if (status_address)
    read_memory(space, status_address, &status, sizeof status);
  json_t *threads = describe_threads(space, process, &status, options);
  add_all_task_names(space, threads);
  if (walked == process)
    SymCleanup(process);
  if (options->dump_path)
    dump(process, pid, options->dump_path);
  if (options->keep)
    *options->keep = space;
  else
    free_address_space(space);

  char *name = process_name(pid);
  json_t *described =
      json_pack("{sIssso}", "pid", (json_int_t)pid, "name", name, "threads", threads);
  free(name);
  if (status.phase != PHASE_RUNNING)
    set_number(described, "exit_code", status.exit_code);
  if (json_array_size(threads))
    return described;
  json_decref(described);
  return NULL;
}

bool may_be_stuck(uint32_t pid) {
  HANDLE process = OpenProcess(PROCESS_ACCESS, FALSE, pid);
  if (!process)
    return false;
  address_space *space = open_address_space(process);
  uint32_t phase = PHASE_DETACH;
  uint64_t status = find_probe_status(space);
  if (status)
    read_memory(space, status + offsetof(probe_status, phase), &phase, sizeof phase);
  free_address_space(space);
  return phase != PHASE_RUNNING;
}

char *process_name(uint32_t pid) {
  wchar_t path[2048] = {0};
  DWORD size = COUNT_OF(path);
  HANDLE process = OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, FALSE, pid);
  if (process) {
    QueryFullProcessImageNameW(process, 0, path, &size);
    CloseHandle(process);
  }
  char *whole = narrow(path), *name = copy_text(base_name(whole));
  free(whole);
  return name;
}
