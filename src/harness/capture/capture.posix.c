#include "capture/capture.h"

#include "capture/proc.posix.h"
#include "image/elf.h"
#include "os/clock.h"
#include "support/text.h"

#include <elf.h>
#include <elfutils/libdwfl.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STOP_PATIENCE_US = 2000000, HASHED_STACK = 512 };

struct address_space {
  pid_t pid;
  Dwfl *modules;
  json_t *build_ids;
};

typedef struct held_thread {
  pid_t id;
  const char *wait;
  bool borrowed; /* attached for this capture alone */
  bool stopped;
} held_thread;

/* An executable that was replaced while it ran is still reachable through /proc. */
static int find_image(Dwfl_Module *module, void **user, const char *name, Dwarf_Addr base,
                      char **path, Elf **elf) {
  const address_space *space = *user;
  char *own = format_text("/proc/%d/exe", space ? space->pid : 0), target[4096] = {0};
  bool replaced = strstr(name, " (deleted)") && readlink(own, target, sizeof target - 1) > 0 &&
                  strcmp(target, name) == 0;
  int file = replaced ? open(own, O_RDONLY | O_CLOEXEC) : -1;
  free(own);
  return file >= 0 ? file : dwfl_linux_proc_find_elf(module, user, name, base, path, elf);
}

/* Separate debug files are the symboliser's business, and the standard search may go online. */
static int find_no_debug_file(Dwfl_Module *module, void **user, const char *name, Dwarf_Addr base,
                              const char *path, const char *link, GElf_Word checksum,
                              char **found) {
  (void)module, (void)user, (void)name, (void)base, (void)path, (void)link, (void)checksum;
  (void)found;
  return -1;
}

static int adopt_module(Dwfl_Module *module, void **user, const char *name, Dwarf_Addr base,
                        void *space) {
  (void)module, (void)name, (void)base;
  *user = space;
  return DWARF_CB_OK;
}

static address_space *open_address_space(pid_t pid, pid_t live_thread) {
  static const Dwfl_Callbacks callbacks = {.find_elf = find_image,
                                           .find_debuginfo = find_no_debug_file};
  address_space *space = allocate(sizeof *space);
  *space = (address_space){live_thread, dwfl_begin(&callbacks), json_object()};
  dwfl_linux_proc_report(space->modules, live_thread);
  dwfl_report_end(space->modules, NULL, NULL);
  dwfl_getmodules(space->modules, adopt_module, space, 0);
  dwfl_linux_proc_attach(space->modules, pid, true);
  return space;
}

void free_address_space(address_space *space) {
  if (!space)
    return;
  dwfl_end(space->modules);
  json_decref(space->build_ids);
  free(space);
}

bool read_memory(const address_space *space, uint64_t address, void *bytes, size_t size) {
  struct iovec local = {bytes, size}, remote = {(void *)(uintptr_t)address, size};
  return process_vm_readv(space->pid, &local, 1, &remote, 1, 0) == (ssize_t)size;
}

json_t *describe_address(address_space *space, uint64_t address) {
  Dwfl_Module *module = dwfl_addrmodule(space->modules, address);
  if (!module)
    return json_pack("{sI}", "offset", (json_int_t)address);
  Dwarf_Addr bias = 0;
  const char *name = dwfl_module_info(module, NULL, &bias, NULL, NULL, NULL, NULL, NULL);
  if (starts_with(base_name(name), "quietus-probe."))
    return NULL;
  Elf *elf = dwfl_module_getelf(module, &bias);
  if (!field(space->build_ids, name)) {
    char *id = elf ? elf_build_id(elf) : NULL;
    json_object_set_new_nocheck(space->build_ids, name, json_string(id ? id : ""));
    free(id);
  }
  char *path = replace_all(name, " (deleted)", "");
  json_t *frame = json_pack("{sosOsI}", "module", text_value(path), "build_id",
                            field(space->build_ids, name), "offset", (json_int_t)(address - bias));
  free(path);
  GElf_Off inside;
  GElf_Sym symbol;
  const char *function = dwfl_module_addrinfo(module, address, &inside, &symbol, NULL, NULL, NULL);
  bool exact = function && inside < symbol.st_size;
  /* libdwfl names only a symbol that covers the address. */
  for (int i = 1, count = exact ? 0 : dwfl_module_getsymtab(module); i < count; i++) {
    GElf_Addr start;
    const char *candidate = dwfl_module_getsym_info(module, i, &symbol, &start, NULL, NULL, NULL);
    if (candidate && GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF &&
        start <= address && (!function || address - start < inside)) {
      function = candidate;
      inside = address - start;
    }
  }
  if (function) {
    set_formatted(frame, "export", "%.*s", (int)strcspn(function, "@"), function);
    set_number(frame, "export_at", (int64_t)(address - bias - inside));
    set_flag(frame, "exact", exact);
  }
  return frame;
}

static int add_path(Dwfl_Module *module, void **user, const char *name, Dwarf_Addr base,
                    void *paths) {
  (void)module, (void)user, (void)base;
  json_array_append_new(paths, text_value(name));
  return DWARF_CB_OK;
}

json_t *list_modules(address_space *space) {
  json_t *paths = json_array();
  if (space)
    dwfl_getmodules(space->modules, add_path, paths, 0);
  return paths;
}

typedef struct walk {
  address_space *space;
  json_t *frames;
  size_t steps;
  bool is_asking;
} walk;

static int add_frame(Dwfl_Frame *state, void *argument) {
  walk *stack = argument;
  Dwarf_Addr address;
  bool is_current;
  if (!dwfl_frame_pc(state, &address, &is_current))
    return DWARF_CB_ABORT;
  json_t *frame = describe_address(stack->space, is_current ? address : address - 1);
  if (frame)
    json_array_append_new(stack->frames, frame);
  else if (stack->is_asking)
    json_array_clear(stack->frames);
  stack->is_asking = stack->is_asking && frame;
  return ++stack->steps < MOST_FRAMES ? DWARF_CB_OK : DWARF_CB_ABORT;
}

static uint64_t hash_state(const address_space *space, pid_t thread) {
  struct user_regs_struct registers = {0};
  unsigned char floats[1024] = {0}, stack[HASHED_STACK] = {0};
  ptrace(PTRACE_GETREGSET, thread, NT_PRSTATUS, &(struct iovec){&registers, sizeof registers});
  ptrace(PTRACE_GETREGSET, thread, NT_PRFPREG, &(struct iovec){floats, sizeof floats});
  /* From below the stack pointer, where a leaf function keeps its variables. */
#if defined(__x86_64__)
  read_memory(space, registers.rsp - 128, stack, sizeof stack);
  registers.rip = registers.eflags = registers.orig_rax = 0;
#elif defined(__aarch64__)
  read_memory(space, registers.sp, stack, sizeof stack);
  registers.pc = registers.pstate = 0;
#endif
  uint64_t hash = hash_bytes(&registers, sizeof registers, 0);
  return hash_bytes(stack, sizeof stack, hash_bytes(floats, sizeof floats, hash));
}

static int find_anchor(Dwfl_Module *module, void **user, const char *name, Dwarf_Addr base,
                       void *anchor) {
  (void)name, (void)base;
  for (int i = 1, count = dwfl_module_getsymtab(module); i < count; i++) {
    GElf_Sym symbol;
    GElf_Addr address;
    uintptr_t state = 0;
    const char *found = dwfl_module_getsym_info(module, i, &symbol, &address, NULL, NULL, NULL);
    if (found && strcmp(found, "quietus__anchor") == 0 && symbol.st_shndx != SHN_UNDEF &&
        read_memory(*user, address, &state, sizeof state) && state) {
      *(uint64_t *)anchor = address;
      return DWARF_CB_ABORT;
    }
  }
  return DWARF_CB_OK;
}

static bool interrupt(held_thread *thread) {
  if (ptrace(PTRACE_INTERRUPT, thread->id, 0, 0) == 0)
    return true;
  thread->borrowed = ptrace(PTRACE_SEIZE, thread->id, 0, 0) == 0;
  return thread->borrowed && ptrace(PTRACE_INTERRUPT, thread->id, 0, 0) == 0;
}

/* The stop is left uncollected, so that whoever traces the thread resumes it as it would any. */
static bool await_stop(pid_t thread, uint64_t until_us) {
  for (;; quietus__sleep_ms(1)) {
    siginfo_t event = {0};
    if (waitid(P_PID, (id_t)thread, &event, WSTOPPED | WEXITED | WNOHANG | WNOWAIT | __WALL) != 0)
      return false;
    if (event.si_pid || quietus__now_us() > until_us)
      return event.si_pid && event.si_code == CLD_TRAPPED;
  }
}

static void let_go(const held_thread *thread, bool is_crashed) {
  int status = 0;
  if (!is_crashed)
    waitpid(thread->id, &status, __WALL | WNOHANG);
  /* A signal that was on its way must still arrive. A fault simply happens again. */
  long pending = WIFSTOPPED(status) && status >> 16 == 0 ? WSTOPSIG(status) : 0;
  ptrace(PTRACE_DETACH, thread->id, 0, pending);
}

/* gcore needs the process to itself. */
static void dump(pid_t pid, const char *path) {
  char *number = format_text("%d", pid), *written = format_text("%s.%d", path, pid);
  char program[] = "gcore", option[] = "-o", *prefix = copy_text(path);
  posix_spawn_file_actions_t quiet;
  posix_spawn_file_actions_init(&quiet);
  for (int stream = 0; stream < 3; stream++)
    posix_spawn_file_actions_addopen(&quiet, stream, "/dev/null", O_RDWR, 0);
  pid_t helper;
  if (posix_spawnp(&helper, program, &quiet, NULL,
                   (char *[]){program, option, prefix, number, NULL}, environ) == 0)
    waitpid(helper, NULL, 0);
  if (rename(written, path) != 0)
    note("no memory dump of process %d: it needs gcore, from gdb", pid);
  posix_spawn_file_actions_destroy(&quiet);
  kill(pid, SIGCONT);
  free(prefix);
  free(written);
  free(number);
}

static json_t *describe_thread(address_space *space, const held_thread *thread, bool is_asking) {
  walk stack = {space, json_array(), 0, is_asking};
  if (thread->stopped)
    dwfl_getthread_frames(space->modules, thread->id, add_frame, &stack);
  json_t *described =
      json_pack("{sisssO}", "id", thread->id, "wait", thread->wait, "frames", stack.frames);
  json_decref(stack.frames);
  if (thread->stopped)
    set_number(described, "state", (int64_t)hash_state(space, thread->id));
  return described;
}

static json_t *describe_process(pid_t pid, const held_thread *threads, size_t count,
                                const capture_options *options) {
  address_space *space = open_address_space(pid, threads->id);
  json_t *described = json_array();
  for (size_t i = 0; i < count; i++) {
    json_t *thread =
        describe_thread(space, &threads[i], (uint32_t)threads[i].id == options->asking_thread);
    if ((uint32_t)threads[i].id == options->crashed_thread)
      set_flag(thread, "crashed", true);
    json_array_append_new(described, thread);
  }
  uint64_t anchor = 0;
  dwfl_getmodules(space->modules, find_anchor, &anchor, 0);
  add_task_names(space, anchor, described);
  if (options->keep)
    *options->keep = space;
  else
    free_address_space(space);
  char *name = process_name((uint32_t)pid);
  json_t *process =
      json_pack("{sisoso}", "pid", pid, "name", text_value(name), "threads", described);
  free(name);
  return process;
}

json_t *capture_process(uint32_t pid, const capture_options *options) {
  json_t *ids = list_threads(pid);
  held_thread *threads = allocate(json_array_size(ids) * sizeof *threads);
  size_t count = 0;
  int refusal = ESRCH;
  FOR_EACH (id, ids) {
    uint32_t number = (uint32_t)json_integer_value(id);
    held_thread thread = {.id = (pid_t)number, .wait = wait_of(pid, number)};
    thread.stopped = number == options->crashed_thread;
    if (strcmp(thread.wait, "gone") != 0 && (thread.stopped || interrupt(&thread)))
      threads[count++] = thread;
    else if (errno == EPERM)
      refusal = EPERM;
  }
  json_decref(ids);
  uint64_t until = quietus__now_us() + STOP_PATIENCE_US;
  for (size_t i = 0; i < count; i++)
    threads[i].stopped = threads[i].stopped || await_stop(threads[i].id, until);

  json_t *process = count ? describe_process((pid_t)pid, threads, count, options) : NULL;
  bool dumping = process && options->dump_path;
  if (dumping)
    kill((pid_t)pid, SIGSTOP);
  for (size_t i = 0; i < count; i++)
    if (threads[i].stopped && (threads[i].borrowed || dumping))
      let_go(&threads[i], (uint32_t)threads[i].id == options->crashed_thread);
  if (dumping)
    dump((pid_t)pid, options->dump_path);
  free(threads);
  errno = refusal;
  return process;
}
