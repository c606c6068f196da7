/* Children, and signal handlers that exit. */
#include "cases.h"

#include <signal.h>
#include <sys/time.h>
#include <sys/wait.h>

static void expect_child(int code) {
  int status;
  require(wait(&status) > 0 && WIFEXITED(status) && WEXITSTATUS(status) == code,
          "the child's code is wrong\n");
}

static void count_range(void *count, size_t begin, size_t end) {
  atomic_fetch_add((atomic_size_t *)count, end - begin);
}

static void count_one(void *count) { count_range(count, 0, 1); }

static void forked(void) {
  static char text[] = " hook";
  fflush(stdout);
  quietus_pool *pool = new_pool(3);
  quietus_remove_at_exit("temporary");
  fclose(fopen("temporary", "w"));
  if (fork() == 0) {
    quietus_add_hook("print", print_hook, text);
    quietus_pool_destroy(pool);
    leave_by(way, 4);
  }
  expect_child(4);
  require(access("temporary", F_OK) == 0, "the child removed its parent's file\n");
}

/* The second child flushes, and then prints the very bytes that it had inherited. */
static void forked_with_output(void) {
  static char text[] = " hook";
  quietus_add_hook("print", print_hook, text);
  if (fork() == 0) {
    fputs("child ", stdout);
    leave_by(way, 4);
  }
  expect_child(4);
  if (fork() == 0) {
    fflush(stdout);
    fputs("hello", stdout);
    leave_by(way, 0);
  }
  expect_child(0);
}

static void daemonised(void) {
  static char text[] = " hook";
  quietus_add_hook("print", print_hook, text);
  quietus_remove_at_exit("temporary");
  fclose(fopen("temporary", "w"));
  if (fork() == 0) {
    quietus_keep_inherited();
    leave_by(way, 4);
  }
  expect_child(4);
  _exit(0);
}

static void vforked(void) {
  // NOLINTNEXTLINE(bugprone-unsafe-functions)
  if (vfork() == 0)
    leave_by(way, 4);
  expect_child(4);
}

static int fork_from_hook(void *unused) {
  if (fork() == 0) {
    fputs("child ", stdout);
    leave_by(way, 4);
  }
  expect_child(4);
  return unused != NULL;
}

static void forked_by_hook(void) { quietus_add_hook("fork", fork_from_hook, NULL); }

static quietus_pool *busy_pool;
static quietus_group *busy_group;

THREAD(keep_pool_locked) {
  static atomic_size_t count;
  (void)context;
  for (atomic_fetch_add(&started, 1);;) {
    quietus_parallel_for(busy_pool, 0, 4, count_range, &count, NULL);
    quietus_group_run(busy_group, count_one, &count, NULL);
  }
  return 0;
}

static void forked_from_busy_pool(void) {
  busy_pool = new_pool(3);
  quietus_group_create(&busy_group, busy_pool);
  start_thread(keep_pool_locked, NULL);
  await_started(1);
  for (int i = 0; i < 40; i++) {
    if (fork() == 0) {
      atomic_size_t count = 0;
      quietus_parallel_for(busy_pool, 0, 100, count_range, &count, NULL);
      quietus_group_run(busy_group, count_one, &count, NULL);
      quietus_group_wait(busy_group);
      _exit((int)atomic_load(&count));
    }
    expect_child(101);
  }
}

static void exit_from_handler(int signal_number) {
  leave_by(argument ? argument : way, signal_number == SIGUSR1 ? 5 : 0);
}

static void signal_the_exit(void *thread) {
  atomic_fetch_add(&started, 1);
  while (!quietus_is_exiting())
    sleep_ms(1);
  sleep_ms(20);
  pthread_kill(*(pthread_t *)thread, SIGUSR1);
  sleep_ms(100);
  fputs(" finished", stdout);
}

static void signalled_while_waiting(void) {
  static pthread_t main_thread;
  main_thread = pthread_self();
  quietus_configure(&(quietus_options){.grace_ms = 5000});
  signal(SIGUSR1, exit_from_handler);
  quietus_group_run(new_group(2), signal_the_exit, &main_thread, NULL);
  await_started(1);
}

/* For a reader that is slow, so that the signal lands in a write that is partly done. */
static void signalled_while_printing(void) {
  static char buffer[100000];
  FILE *copy = fdopen(dup(1), "w");
  setvbuf(copy, buffer, _IOFBF, sizeof buffer);
  signal(SIGALRM, exit_from_handler);
  setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 100000}}, NULL);
  for (int line = 0;; line++)
    fprintf(copy, "%09d\n", line);
}

const exit_case posix_cases[] = {{"forked", forked},
                                 {"forked-with-output", forked_with_output},
                                 {"daemonised", daemonised},
                                 {"vforked", vforked},
                                 {"forked-by-hook", forked_by_hook},
                                 {"forked-from-busy-pool", forked_from_busy_pool},
                                 {"signalled-while-waiting", signalled_while_waiting},
                                 {"signalled-while-printing", signalled_while_printing},
                                 {NULL, NULL}};
