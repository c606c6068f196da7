/* As a subreaper, this process inherits every orphan below it, so nothing can leave the tree. */
#include "cycle/tree.h"

#include "capture/capture.h"
#include "capture/proc.posix.h"
#include "cycle/channel.h"
#include "cycle/spawn.posix.h"
#include "image/elf.h"
#include "os/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { KILL_PATIENCE_US = 10000000, MOST_BLOCKS_AT_THE_END = 64, MOST_REMEMBERED = 4096 };

static struct {
  const json_t *request;
  pid_t root;
  int status;
  bool ended, end_reported, has_children;
  output **outputs;
  int pipes[2];
  json_t *crash, *history;
  int crash_signal;
} tree;

static int signals = -1, log_file = -1;
static sigset_t original_mask;
static json_t *left_running;
static probe_log *shared_log;

probe_log *tree_log(void) {
  if (shared_log)
    return shared_log;
  log_file = memfd_create("quietus-log", MFD_CLOEXEC);
  if (log_file < 0 || ftruncate(log_file, sizeof *shared_log) != 0 ||
      (shared_log = mmap(NULL, sizeof *shared_log, PROT_READ | PROT_WRITE, MAP_SHARED, log_file,
                         0)) == MAP_FAILED)
    fatal("cannot make the probe's shared memory: %s", strerror(errno));
  shared_log->runner = (uint32_t)getpid();
  return shared_log;
}

static void become_parent(bool is_owner) {
  static const int passed_on[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
  sigset_t watched;
  sigemptyset(&watched);
  sigaddset(&watched, SIGCHLD);
  for (size_t i = 0; i < COUNT_OF(passed_on); i++)
    sigaddset(&watched, passed_on[i]);
  sigprocmask(SIG_BLOCK, &watched, &original_mask);
  signal(SIGCHLD, SIG_DFL);
  signals = signalfd(-1, &watched, SFD_NONBLOCK | SFD_CLOEXEC);
  if (signals < 0 || prctl(PR_SET_CHILD_SUBREAPER, 1) != 0)
    fatal("cannot watch child processes: %s", strerror(errno));
  /* Thousands of crashes must not fill the disk with cores. */
  struct rlimit cores;
  if (is_owner && getrlimit(RLIMIT_CORE, &cores) == 0)
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, cores.rlim_max});
}

static bool open_streams(const json_t *request, int streams[3], tree_failure *failure) {
  const char *input = field(request, "input") ? text_field(request, "input") : "/dev/null";
  streams[0] = open(input, O_RDONLY | O_CLOEXEC);
  for (int i = 0, ends[2]; i < 2 && streams[i] >= 0; i++)
    if (pipe2(ends, O_CLOEXEC) == 0) {
      tree.pipes[i] = ends[0];
      streams[i + 1] = ends[1];
      fcntl(ends[0], F_SETFL, O_NONBLOCK);
    }
  if (streams[2] < 0)
    *failure = (tree_failure){format_text("cannot open its streams: %s", strerror(errno)),
                              streams[0] >= 0};
  return streams[2] >= 0;
}

static void close_pipe(int which) {
  if (tree.pipes[which] >= 0)
    close(tree.pipes[which]);
  tree.pipes[which] = -1;
}

bool tree_start(const json_t *request, output *outputs[2], tree_failure *failure) {
  if (signals < 0)
    become_parent(outputs != NULL);
  json_decref(tree.crash);
  json_decref(tree.history);
  memset(&tree, 0, sizeof tree);
  tree.request = request;
  tree.outputs = outputs;
  tree.pipes[0] = tree.pipes[1] = -1;
  tree.history = json_array();
  int streams[3] = {-1, -1, -1};
  int64_t mode = number_field(request, "probe");
  char log_path[64];
  snprintf(log_path, sizeof log_path, "/proc/%d/fd/%d", getpid(), log_file);
  spawn_options options = {outputs ? streams : NULL, &original_mask,
                           mode >= PROBE_AUDIT ? log_path : NULL, mode >= PROBE_CRASHES};
  if (!outputs || open_streams(request, streams, failure))
    tree.root = spawn(request, &options, failure);
  for (int i = 0; i < 3; i++)
    if (streams[i] >= 0)
      close(streams[i]);
  for (int i = 0; i < 2 && !tree.root; i++)
    close_pipe(i);
  return tree.root != 0;
}

static bool resists_tracing(pid_t pid) {
  static json_t *known;
  char path[32], key[96];
  struct stat file;
  snprintf(path, sizeof path, "/proc/%d/exe", pid);
  if (stat(path, &file) != 0)
    return false;
  if (!known || json_object_size(known) > MOST_REMEMBERED) {
    json_decref(known);
    known = json_object();
  }
  snprintf(key, sizeof key, "%jx %jx %jx %lx", (uintmax_t)file.st_dev, (uintmax_t)file.st_ino,
           (uintmax_t)file.st_mtim.tv_sec, (unsigned long)file.st_mtim.tv_nsec);
  if (!field(known, key))
    set_flag(known, key, elf_resists_tracing(path));
  return flag_field(known, key);
}

static void remember_program(pid_t pid) {
  if (number_field(tree.request, "probe") != PROBE_AUDIT)
    return;
  char *name = process_name((uint32_t)pid);
  json_array_append_new(tree.history, json_pack("{siso}", "pid", pid, "name", text_value(name)));
  free(name);
}

static void catch_crash(pid_t thread, int signal_number) {
  bool is_fault = signal_number == SIGSEGV || signal_number == SIGBUS || signal_number == SIGILL ||
                  signal_number == SIGFPE || signal_number == SIGABRT || signal_number == SIGTRAP ||
                  signal_number == SIGSYS;
  /* A handler that gives up raises the signal again, with the first stack still below it. */
  uint32_t id = (uint32_t)thread;
  if (!is_fault || ((status_value(id, "\nSigCgt:", 16) | status_value(id, "\nSigIgn:", 16)) >>
                        (signal_number - 1) &
                    1))
    return;
  json_decref(tree.crash);
  tree.crash = capture_process(
      (uint32_t)status_value(id, "\nTgid:", 10),
      &(capture_options){.crashed_thread = id,
                         .dump_path = json_string_value(field(tree.request, "dump"))});
  tree.crash_signal = signal_number;
}

static void resume(pid_t thread, int status) {
  int event = status >> 16, signal_number = WSTOPSIG(status);
  enum __ptrace_request next = PTRACE_CONT;
  if (event == PTRACE_EVENT_STOP && signal_number != SIGTRAP) {
    next = PTRACE_LISTEN;
  } else if (event == PTRACE_EVENT_EXEC) {
    remember_program(thread);
    next = resists_tracing(thread) ? PTRACE_DETACH : PTRACE_CONT;
  } else if (!event) {
    catch_crash(thread, signal_number);
  }
  ptrace(next, thread, 0, (long)(event ? 0 : signal_number));
}

static void reap(void) {
  int status;
  pid_t child;
  while ((child = waitpid(-1, &status, __WALL | WNOHANG)) > 0) {
    if (WIFSTOPPED(status)) {
      resume(child, status);
    } else if (child == tree.root && !tree.ended) {
      tree.status = status;
      tree.ended = true;
    }
  }
  tree.has_children = child == 0;
}

static void take_signals(void) {
  for (struct signalfd_siginfo signal; read(signals, &signal, sizeof signal) > 0;) {
    if (signal.ssi_signo == SIGCHLD)
      continue;
    if (tree.outputs) {
      tree_kill_everything();
      exit(STATUS_COULD_NOT_RUN);
    }
    /* What the terminal sends has reached the command already. */
    if (signal.ssi_code != SI_KERNEL && !tree.ended)
      kill(tree.root, (int)signal.ssi_signo);
  }
}

static bool pump(int which) {
  static char block[65536];
  ssize_t size = tree.pipes[which] >= 0 ? read(tree.pipes[which], block, sizeof block) : -1;
  if (size > 0)
    add_output(tree.outputs[which], block, (size_t)size);
  else if (size == 0)
    close_pipe(which);
  return size > 0;
}

static tree_event pending_event(void) {
  if (shared_log && atomic_load(&shared_log->mailbox.question))
    return TREE_ASKED;
  if (tree.ended && !tree.end_reported) {
    tree.end_reported = true;
    return TREE_ENDED;
  }
  return tree.outputs && channel_has_message() ? TREE_MESSAGE : TREE_QUIET;
}

tree_event tree_wait(unsigned timeout_ms) {
  tree_event event = pending_event();
  if (event != TREE_QUIET)
    return event;
  struct pollfd watched[] = {{tree.pipes[0], POLLIN, 0},
                             {tree.pipes[1], POLLIN, 0},
                             {signals, POLLIN, 0},
                             {tree.outputs ? STDIN_FILENO : -1, POLLIN, 0}};
  int ready = poll(watched, COUNT_OF(watched), (int)timeout_ms);
  for (int i = 0; i < 2; i++)
    if (watched[i].revents)
      pump(i);
  /* On a timeout too, since the symboliser's run may have swallowed a SIGCHLD. */
  if (watched[2].revents || !ready) {
    take_signals();
    reap();
  }
  return watched[3].revents ? TREE_MESSAGE : pending_event();
}

json_t *tree_processes(void) {
  json_t *ours = json_array();
  if (tree.ended && !tree.has_children)
    return ours;
  json_t *everyone = list_descendants(), *still_left = json_array();
  FOR_EACH (process, everyone) {
    bool is_left = is_among(left_running, number_field(process, "pid")) ||
                   is_among(still_left, number_field(process, "parent"));
    json_array_append(is_left ? still_left : ours, process);
  }
  json_decref(everyone);
  json_decref(left_running);
  left_running = still_left;
  return ours;
}

/* Here the tracer sees crashes for itself. */
void tree_note_crash(const probe_mailbox *mailbox) { (void)mailbox; }

void tree_describe_ending(json_t *record) {
  int signal_number = WIFSIGNALED(tree.status) ? WTERMSIG(tree.status) : 0;
  set_number(record, "code", signal_number ? 128 + signal_number : WEXITSTATUS(tree.status));
  if (signal_number)
    set_number(record, "signal", signal_number);
  if (tree.crash || signal_number) {
    int cause = tree.crash ? tree.crash_signal : signal_number;
    set_formatted(record, "crash", "signal %d (%s)", cause, strsignal(cause));
  }
  if (tree.crash)
    json_array_append(array_field(record, "processes"), tree.crash);
}

json_t *tree_history(void) { return json_incref(tree.history); }

/* No signal makes a process end with a code of our choosing. */
void tree_end_process(uint32_t pid, uint32_t code) {
  (void)code;
  kill((pid_t)pid, SIGKILL);
}

static void kill_all(void) {
  for (uint64_t until = quietus__now_us() + KILL_PATIENCE_US; quietus__now_us() < until;) {
    reap();
    json_t *alive = tree_processes();
    size_t count = json_array_size(alive);
    FOR_EACH (process, alive)
      kill((pid_t)number_field(process, "pid"), SIGKILL);
    json_decref(alive);
    if (!count && tree.ended)
      return;
    quietus__sleep_ms(1);
  }
}

void tree_finish(const json_t *spared) {
  if (!left_running)
    left_running = json_array();
  FOR_EACH (process, spared)
    json_array_append(left_running, process);
  if (!tree.ended || tree.has_children)
    kill_all();
  /* Bounded, since a process that was spared may go on printing. */
  for (int i = 0; i < 2; i++) {
    for (int blocks = 0; blocks < MOST_BLOCKS_AT_THE_END && pump(i); blocks++)
      continue;
    close_pipe(i);
  }
}

void tree_kill_everything(void) {
  json_array_clear(left_running);
  if (tree.root)
    kill_all();
}

void tree_exit_alike(const json_t *record) {
  int signal_number = (int)number_field(record, "signal");
  fflush(NULL);
  if (signal_number) {
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    signal(signal_number, SIG_DFL);
    sigset_t fatal_one;
    sigemptyset(&fatal_one);
    sigaddset(&fatal_one, signal_number);
    sigprocmask(SIG_UNBLOCK, &fatal_one, NULL);
    raise(signal_number);
  }
  exit((int)number_field(record, "code"));
}
