/* unruly HOW: programs that make life hard for the harness. */
#include "support.h"

#include <quietus/quietus.h>

#include <signal.h>
#include <time.h>

#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#endif

static volatile int always = 1;
static char **own_arguments;

static int overflow_stack(volatile char *previous) {
  volatile char frame[1024] = {0};
  return always ? overflow_stack(frame) + *previous : 0;
}

static void overflow(void) { overflow_stack((char[]){0}); }

THREAD(fault_in_worker) { return (thread_result)(size_t)*(volatile char *)context; }

static void fault(void) { join_thread(start_thread(fault_in_worker, NULL)); }

static void hang(void) {
  signal(SIGINT, SIG_IGN);
  signal(SIGTERM, SIG_IGN);
  sleep_forever();
}

/* The child keeps our pipes, ignores signals and leaves the process group. */
static void leave_child(void) {
#ifdef _WIN32
  _spawnl(_P_NOWAIT, own_arguments[0], "unruly", "hang", NULL);
#else
  if (fork() == 0 && setsid() && fork() == 0)
    hang();
#endif
}

static void leave_child_and_hang(void) {
  leave_child();
  hang();
}

static void flood(void) {
  static char block[1 << 16];
  for (size_t i = 0; i < sizeof block; i++)
    block[i] = (char)i;
#ifdef _WIN32
  _setmode(1, O_BINARY);
#endif
  for (long left = strtol(own_arguments[2], NULL, 10) * 16; left != 0; left--)
    fwrite(block, 1, sizeof block, stdout);
}

static void echo(void) {
  for (int character; (character = getchar()) != EOF;)
    putchar(character);
}

static void stuck_task(void *unused) {
  (void)unused;
  sleep_forever();
}

static void hang_in_task(void) {
  static quietus_pool *pool;
  static quietus_group *group;
  quietus_pool_create(&pool, NULL);
  quietus_group_create(&group, pool);
  quietus_group_run(group, stuck_task, NULL, &(quietus_task_options){.name = "parse <input>"});
  quietus_group_wait(group);
}

static void work_for_a_while(void) {
  for (time_t until = time(NULL) + 2; time(NULL) < until;)
    always++;
  sleep_ms(700);
}

static void exit_slowly(void) { atexit(work_for_a_while); }

int main(int count, char **arguments) {
  static const struct {
    const char *name;
    void (*run)(void);
  } ways[] = {{"overflow", overflow},
              {"fault", fault},
              {"abort", abort},
              {"hang", hang},
              {"leave-child", leave_child},
              {"leave-child-and-hang", leave_child_and_hang},
              {"flood", flood},
              {"echo", echo},
              {"hang-in-task", hang_in_task},
              {"exit-slowly", exit_slowly}};
  own_arguments = arguments;
  for (size_t i = 0; count > 1 && i < COUNT_OF(ways); i++)
    if (is(ways[i].name, arguments[1]))
      ways[i].run();
  return 0;
}
