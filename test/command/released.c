/* released SETTING: waits for a child that exits with early release, and prints what is true at the
 * moment that the wait returns. The child has locked, mapped and written a program in this
 * directory, and holds a pipe. SETTING is `idle`, or what should forbid a helper; `careless` is the
 * control, with a helper that keeps all that it inherits. */
#include "ways.h"

#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

enum { HEAP_SIZE = 64 << 20, CODE = 5 };

static atomic_bool is_running;

THREAD(keep_running) {
  for (;;)
    atomic_store(&is_running, true);
  return context;
}

static int linger(void *unused) { return usleep(300000) || unused; }

static void hold_robust_mutex(void) {
  static pthread_mutex_t mutex;
  pthread_mutexattr_t robust;
  pthread_mutexattr_init(&robust);
  pthread_mutexattr_setrobust(&robust, PTHREAD_MUTEX_ROBUST);
  pthread_mutex_init(&mutex, &robust);
  pthread_mutex_lock(&mutex);
}

static char *lock_and_map(const char *path, size_t size, int sharing) {
  int file = open(path, O_RDWR | O_CREAT, 0700);
  require(flock(file, LOCK_EX) == 0 && ftruncate(file, (off_t)size) == 0, "no file\n");
  char *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, sharing, file, 0);
  require(bytes != MAP_FAILED, "no mapping\n");
  return bytes;
}

static void be_the_child(const char *setting) {
  static const char program[] = "#!/bin/sh\nexit 0\n";
  static char *volatile heap;
  quietus_pool *pool;
  setlocale(LC_ALL, "C.UTF-8");
  memcpy(lock_and_map("output", sizeof program, MAP_SHARED), program, sizeof program);
  lock_and_map("input", 1, MAP_PRIVATE);
  require(lockf(open("record", O_RDWR | O_CREAT, 0600), F_LOCK, 0) == 0, "no lock\n");
  if (!is(setting, "small"))
    memset(heap = malloc(HEAP_SIZE), 1, HEAP_SIZE);
  require(!quietus_pool_create(&pool, &(quietus_pool_options){.threads = 3}), "no pool\n");
  /* So that the workers are asleep, however busy the machine. */
  require(!quietus_quiesce(0, NULL), "the workers did not stop\n");
  if (is(setting, "running"))
    for (start_thread(keep_running, NULL); !atomic_load(&is_running);)
      sleep_ms(1);
  if (is(setting, "robust"))
    hold_robust_mutex();
  if (is(setting, "careless"))
    clone(linger, heap + HEAP_SIZE, CLONE_VM | SIGCHLD, NULL);
  quietus_set_early_release(!is(setting, "off") && !is(setting, "careless"));
  fputs("hello", stdout);
  quietus_exit(CODE);
}

static const char *is_unlocked(const char *path) {
  int file = open(path, O_RDWR | O_CLOEXEC);
  bool is_free = flock(file, LOCK_EX | LOCK_NB) == 0 && lockf(file, F_TLOCK, 0) == 0;
  close(file);
  return is_free ? "unlocked" : "LOCKED";
}

static const char *can_run(const char *path) {
  /* The kernel refuses to run a file that is open for writing by the same test as this. */
  int file = open(path, O_RDONLY | O_CLOEXEC), status;
  bool has_writer = fcntl(file, F_SETLEASE, F_RDLCK) != 0;
  close(file);
  pid_t child = has_writer ? -1 : fork();
  if (child == 0)
    _exit(execl(path, path, (char *)NULL));
  return child > 0 && waitpid(child, &status, 0) == child && status == 0 ? "runs" : "BUSY";
}

int main(int count, char **arguments) {
  int ends[2], status;
  require(count == 2 && prctl(PR_SET_CHILD_SUBREAPER, 1) == 0 && pipe2(ends, O_NONBLOCK) == 0,
          "usage: released SETTING\n");
  pid_t child = fork();
  if (child == 0 && dup2(ends[1], STDOUT_FILENO) >= 0)
    be_the_child(arguments[1]);
  close(ends[1]);
  require(waitpid(child, &status, 0) == child && WIFEXITED(status), "the child crashed\n");

  char text[16] = "";
  bool is_closed = read(ends[0], text, sizeof text - 1) > 0 && read(ends[0], &child, 1) == 0;
  printf("%d %s %s", WEXITSTATUS(status), text, is_closed ? "closed" : "OPEN");
  for (const char *const *path = (const char *[]){"input", "record", "output", NULL}; *path; path++)
    printf(" %s", is_unlocked(*path));
  printf(" %s", can_run("./output"));
  printf(" %s", unlink("output") == 0 ? "deleted" : "STAYS");
  bool had_helper = wait(&status) > 0;
  printf(" %s\n", !had_helper ? "alone" : status == 0 ? "helped" : "HELPER-FAILED");
  return 0;
}
