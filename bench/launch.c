/* launch whole|leaving ROUNDS [NAME WORD... ;]...: runs the commands in turn, and prints for each
 * run its name and the microseconds until the wait for it returned. They count from the spawn, or
 * for `leaving` from a time that the command wrote to its stdout. */
#include "os/clock.h"
#include "support.h"

#ifdef _WIN32
static uint64_t time_run(char **words, bool from_its_stamp) {
  uint64_t began = quietus__now_ns();
  require(!from_its_stamp && _spawnv(_P_WAIT, words[0], (const char *const *)words) == 0,
          "a command failed\n");
  return quietus__now_ns() - began;
}
#else
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/wait.h>

static uint64_t time_run(char **words, bool from_its_stamp) {
  int stamp[2], status;
  pid_t child;
  posix_spawn_file_actions_t actions;
  require(pipe(stamp) == 0 && prctl(PR_SET_CHILD_SUBREAPER, 1) == 0, "no pipe\n");
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, stamp[1], STDOUT_FILENO);
  uint64_t began = quietus__now_ns();
  require(posix_spawn(&child, words[0], &actions, NULL, words, environ) == 0 &&
              waitpid(child, &status, 0) == child && status == 0,
          "a command failed\n");
  uint64_t ended = quietus__now_ns();
  close(stamp[1]);
  require(!from_its_stamp || read(stamp[0], &began, sizeof began) > 0, "no time was written\n");
  close(stamp[0]);
  posix_spawn_file_actions_destroy(&actions);
  /* What it left behind must not slow the next. */
  while (wait(NULL) > 0)
    continue;
  return ended - began;
}
#endif

int main(int count, char **arguments) {
  require(count > 5, "usage: launch whole|leaving ROUNDS [NAME WORD... ;]...\n");
  char **starts[16];
  size_t commands = 0;
  for (int at = 3, first = at; at < count && commands < COUNT_OF(starts); at++)
    if (is(arguments[at], ";")) {
      arguments[at] = NULL;
      starts[commands++] = &arguments[first];
      first = at + 1;
    }
  /* The order turns, so that none always follows the same one. */
  for (size_t round = 0; round < (size_t)atoi(arguments[2]); round++)
    for (size_t i = 0; i < commands; i++) {
      char **command = starts[(round % 2 ? commands - 1 - i : i + round) % commands];
      printf("%s\t%.1f\n", command[0],
             (double)time_run(command + 1, is(arguments[1], "leaving")) / 1000);
    }
  return 0;
}
