#include "capture/modules.windows.h"

#include "capture/loader.windows.h"
#include "capture/waits.windows.h"
#include "os/image.windows.h"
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

static stack_frame *walk_stack(address_space *space, HANDLE process, HANDLE thread, CONTEXT context,
                               bool is_asking) {
  const DWORD64 start[] = {REGISTERS(context)};
  STACKFRAME64 frame = {.AddrPC = {start[0], 0, AddrModeFlat},
                        .AddrFrame = {start[1], 0, AddrModeFlat},
                        .AddrStack = {start[2], 0, AddrModeFlat}};
  stack_frame *frames = NULL;
  walking = space;
  for (int depth = 0; depth < MOST_FRAMES; depth++) {
    if (!StackWalk64(MACHINE, walker_for(process), thread, &frame, &context, read_for_walk,
                     function_for_walk, base_for_walk, NULL) ||
        (depth && !frame.AddrPC.Offset))
      break;
    stack_frame described;
    if (describe_address(space, frame.AddrPC.Offset - (depth != 0), &described)) {
      APPEND(frames, described);
    } else if (is_asking) {
      FREE_LIST(stack_frame, frames);
      frames = NULL;
      is_asking = false;
    }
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

typedef struct capture {
  HANDLE process;
  address_space *space;
  const capture_options *options;
  bool is_detaching;
  probe_status status;
} capture;

/* Where no probe has seen it, a return address inside a public exit function, by that function's
 * own unwind entry, shows the exit. A DLL may have redirected the import of exit before the probe
 * came. */
static exit_phase phase_of(const capture *from, const thread_state *thread) {
  if (from->is_detaching)
    return PHASE_DETACH;
  if (thread->id == from->status.exiting_thread)
    return (exit_phase)(from->status.phase % PHASE_DETACH);
  return phase_on_stack(thread->frames);
}

static bool describe_thread(const capture *from, HANDLE handle, thread_state *thread) {
  const capture_options *options = from->options;
  *thread = (thread_state){.id = GetThreadId(handle)};
  thread->has_crashed = thread->id == options->crashed_thread;
  CONTEXT context = {.ContextFlags = CONTEXT_FULL};
  if (thread->has_crashed)
    memcpy(&context, options->crash_context, sizeof context);
  else if (!GetThreadContext(handle, &context))
    return false;
  thread->frames =
      walk_stack(from->space, from->process, handle, context, thread->id == options->asking_thread);
  thread->state = hash_state(from->space, context);
  thread->phase = phase_of(from, thread);
  thread->wait = wait_of(from->process, handle, thread, &from->status);
  return true;
}

/* One thread is held at a time. Under Wine a thread has no context to give until its creator has
 * finished making it, so holding them all could wait for ever. */
static thread_state *describe_threads(const capture *from) {
  thread_state *threads = NULL, thread;
  HANDLE handle = NULL;
  while ((handle = quietus__next_thread(from->process, handle, THREAD_ACCESS)) != NULL &&
         handle != INVALID_HANDLE_VALUE) {
    SuspendThread(handle);
    if (describe_thread(from, handle, &thread))
      APPEND(threads, thread);
    ResumeThread(handle);
  }
  return threads;
}

static void dump(HANDLE process, uint32_t pid, const capture_options *options) {
  wchar_t *path = widen(options->dump_path);
  HANDLE file = CreateFileW(path, GENERIC_WRITE, 0, NULL, CREATE_ALWAYS, 0, NULL);
  bool written = file != INVALID_HANDLE_VALUE &&
                 MiniDumpWriteDump(process, pid, file, MiniDumpWithFullMemory, NULL, NULL, NULL);
  if (!written)
    replace_text(options->dump_problem, format_text("error %lu", GetLastError()));
  CloseHandle(file);
  if (!written)
    DeleteFileW(path);
  free(path);
}

static bool has_written_all(const capture *from) {
  const probe_status *status = &from->status;
  bool is_all = status->lists_all_output;
  for (uint32_t i = 0; is_all && i < status->stream_count && i < PROBE_MAX_STREAMS; i++) {
    uintptr_t next;
    is_all = read_memory(from->space, status->streams[i].file, &next, sizeof next) &&
             (!next || next == status->streams[i].buffer);
  }
  return is_all;
}

bool capture_process(uint32_t pid, const capture_options *options, process_state *process) {
  capture from = {.process = OpenProcess(PROCESS_ACCESS, FALSE, pid), .options = options};
  if (!from.process)
    return false;
  from.space = open_address_space(from.process);
  SymSetOptions(SYMOPT_DEFERRED_LOADS | SYMOPT_FAIL_CRITICAL_ERRORS | SYMOPT_NO_PROMPTS);
  HANDLE walked = walker_for(from.process);
  SymInitialize(walked, "", walked == from.process);
  uint64_t status = find_probe_status(from.space);
  if (status)
    read_memory(from.space, status, &from.status, sizeof from.status);
  from.is_detaching = is_detaching(from.space);
  *process =
      (process_state){.pid = pid,
                      .name = process_name(pid),
                      .threads = describe_threads(&from),
                      .exit_code = {from.status.phase != PHASE_RUNNING, from.status.exit_code},
                      .loader_lock_owner = find_loader_lock_owner(from.space),
                      .hears_from_outside = from.status.handles_interrupts && !from.is_detaching,
                      .has_written_all = has_written_all(&from)};
  read_all_library_states(from.space, process->threads);
  if (walked == from.process)
    SymCleanup(from.process);
  if (options->dump_path)
    dump(from.process, pid, options);
  if (options->keep && process->threads)
    *options->keep = from.space;
  else
    free_address_space(from.space);
  if (!process->threads)
    FREE(process_state, process);
  return process->threads != NULL;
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
  bool is_exiting = phase != PHASE_RUNNING || is_detaching(space);
  free_address_space(space);
  return is_exiting;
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
