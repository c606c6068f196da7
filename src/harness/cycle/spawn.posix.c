#include "cycle/spawn.posix.h"

#include "support/text.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CHILD_STACK_SIZE = 256 * 1024, STATUS_NOT_STARTED = 127 };

typedef struct launch {
  const spawn_options *options;
  const char *program, *directory;
  char **arguments, **environment;
  int gate[2], report[2];
} launch;

static void add_word(buffer *list, char *word) { buffer_add(list, (void *)&word, sizeof word); }

static char **words_of(const buffer *list) { return (char **)(void *)list->bytes; }

static void free_words(buffer *list) {
  for (char **word = words_of(list); *word; word++)
    free(*word);
  buffer_free(list);
}

/* Takes over the entry. With a joiner, it goes before the old value instead of replacing it. */
static void set_variable(buffer *list, char *entry, const char *joiner) {
  size_t name_size = strcspn(entry, "=") + 1;
  for (size_t i = 0; i < list->size / sizeof entry; i++) {
    char **old = &words_of(list)[i];
    if (strncmp(*old, entry, name_size) != 0)
      continue;
    const char *old_value = joiner ? *old + name_size : "";
    char *joined = format_text("%s%s%s", entry, *old_value ? joiner : "", old_value);
    free(*old);
    free(entry);
    *old = joined;
    return;
  }
  add_word(list, entry);
}

static buffer make_environment(const json_t *request, const char *log_path) {
  buffer list = {0};
  for (char **entry = environ; *entry; entry++)
    add_word(&list, copy_text(*entry));
  FOR_EACH (entry, field(request, "environment"))
    set_variable(&list, copy_text(as_text(entry)), NULL);
  const json_t *libraries = field(request, "library_path");
  for (size_t i = json_array_size(libraries); i-- > 0;)
    set_variable(&list, format_text("LD_LIBRARY_PATH=%s", as_text(json_array_get(libraries, i))),
                 ":");
  if (log_path) {
    /* LD_PRELOAD is split at spaces, so the library goes by a descriptor's name. */
    static int library = -1;
    if (library < 0)
      library = open(text_field(request, "probe_library"), O_RDONLY | O_CLOEXEC);
    set_variable(&list, format_text("LD_PRELOAD=/proc/%d/fd/%d", getpid(), library), ":");
    set_variable(&list, format_text(PROBE_VARIABLE "=%s", log_path), NULL);
    set_variable(&list, copy_text("ASAN_OPTIONS=verify_asan_link_order=0"), ":");
  }
  add_word(&list, NULL);
  return list;
}

/* It shares our memory until exec, while we do nothing but let it through the gate and wait. */
__attribute__((no_sanitize("address", "thread"))) static int start_child(void *argument) {
  const launch *plan = argument;
  const int *streams = plan->options->streams;
  char unused;
  close(plan->gate[1]);
  if (streams) {
    setpgid(0, 0);
    signal(SIGPIPE, SIG_DFL);
    for (int i = 0; i < 3; i++)
      dup2(streams[i], i);
  }
  if (read(plan->gate[0], &unused, 1) == 0 && (!*plan->directory || chdir(plan->directory) == 0)) {
    sigprocmask(SIG_SETMASK, plan->options->mask, NULL);
    if (streams)
      execve(plan->program, plan->arguments, plan->environment);
    else
      execvpe(plan->arguments[0], plan->arguments, plan->environment);
  }
  int error = errno;
  return write(plan->report[1], &error, sizeof error) < 0 ? 1 : STATUS_NOT_STARTED;
}

/* Plain vfork would leave no moment to attach in, and fork copies the page tables. */
static pid_t start(launch *plan, int *error) {
  static _Alignas(16) char stack[CHILD_STACK_SIZE];
  pid_t child = -1;
  if (pipe2(plan->gate, O_CLOEXEC) == 0 && pipe2(plan->report, O_CLOEXEC) == 0)
    child = clone(start_child, stack + sizeof stack, CLONE_VM | SIGCHLD, plan);
  *error = child < 0 ? errno : 0;
  /* Where tracing is forbidden, a crash simply has no stack. */
  if (child > 0 && plan->options->traced)
    ptrace(PTRACE_SEIZE, child, 0,
           PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACEEXEC |
               PTRACE_O_EXITKILL);
  close(plan->gate[0]);
  close(plan->gate[1]);
  close(plan->report[1]);
  if (child > 0 && read(plan->report[0], error, sizeof *error) > 0)
    waitpid(child, NULL, __WALL);
  close(plan->report[0]);
  return *error ? 0 : child;
}

pid_t spawn(const json_t *request, const spawn_options *options, tree_failure *failure) {
  buffer arguments = {0}, environment = make_environment(request, options->log_path);
  FOR_EACH (word, field(request, "arguments"))
    add_word(&arguments, copy_text(as_text(word)));
  add_word(&arguments, NULL);
  launch plan = {options,
                 text_field(request, "program"),
                 text_field(request, "directory"),
                 words_of(&arguments),
                 words_of(&environment),
                 {-1, -1},
                 {-1, -1}};
  int error;
  pid_t child = start(&plan, &error);
  if (!child)
    *failure = (tree_failure){
        copy_text(error == ENOENT    ? "it, its interpreter or its working directory is missing"
                  : error == ENOEXEC ? "it is not a program for this machine's architecture"
                                     : strerror(error)),
        error == EAGAIN || error == ENOMEM || error == ENFILE || error == ETXTBSY};
  free_words(&arguments);
  free_words(&environment);
  return child;
}
