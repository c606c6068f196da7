/* Temporary files and interrupts. These run in a scratch directory. */
#include "cases.h"

#include <signal.h>

#ifdef _WIN32
#include <direct.h>
#else
#include <sys/mman.h>
#include <sys/stat.h>
#endif

static FILE *make_temporary(const char *name) {
  if (!is_raw(way))
    require(!quietus_remove_at_exit(name), "cannot register\n");
  FILE *file = fopen(name, "w+b");
  require(file && fputs("hello", file) >= 0 && fflush(file) == 0, "cannot write\n");
  return file;
}

static void temporary_files(void) {
  int descriptor = fileno(make_temporary("temporary"));
#ifdef _WIN32
  HANDLE section =
      CreateFileMappingW((HANDLE)_get_osfhandle(descriptor), NULL, PAGE_READWRITE, 0, 0, NULL);
  require(MapViewOfFile(section, FILE_MAP_WRITE, 0, 0, 0) != NULL, "cannot map\n");
#else
  require(mmap(NULL, 5, PROT_WRITE, MAP_SHARED, descriptor, 0) != MAP_FAILED, "cannot map\n");
#endif
  fclose(make_temporary("first"));
  quietus_keep_file("first");
  fclose(make_temporary("draft"));
  require(!quietus_commit_file("draft", "last"), "cannot commit\n");
}

static void kept_by_another_name(void) {
#ifdef _WIN32
  mkdir("below");
#else
  require(mkdir("below", 0777) == 0 && symlink(".", "here") == 0, "cannot make a folder\n");
#endif
  fclose(make_temporary("./first"));
  fclose(make_temporary("below/../last"));
  require(!quietus_keep_file("first") && !quietus_keep_file(argument), "cannot keep\n");
}

static void temporary_past_deadline(void) {
  shorten_limits();
  make_temporary("temporary");
  quietus_add_hook("culprit", blocking_hook, NULL);
}

static void temporary_on_plain_exit(void) {
  make_temporary("temporary");
  exit(0);
}

/* On Windows the console does just this: it starts a thread at CtrlRoutine. */
static void interrupt(void) {
#ifdef _WIN32
  FARPROC routine = GetProcAddress(GetModuleHandleA("kernelbase.dll"), "CtrlRoutine");
  CreateThread(NULL, 0, (LPTHREAD_START_ROUTINE)(void (*)(void))routine,
               (void *)(size_t)strtol(argument, NULL, 10), 0, NULL);
#else
  kill(getpid(), (int)strtol(argument, NULL, 10));
#endif
}

static void route(void) {
  make_temporary("temporary");
#ifndef _WIN32
  /* A shell starts a background job with SIGINT ignored. */
  signal(SIGINT, SIG_DFL);
#endif
  if (!is_raw(way))
    require(!quietus_route_interrupts(), "cannot route\n");
}

static void interrupted(void) {
  static char text[] = " hook";
  quietus_add_hook("print", print_hook, text);
  route();
  interrupt();
  sleep_forever();
}

static int deliver_forever(void *unused) {
  quietus_hook_delivering(true);
  return blocking_hook(unused);
}

static void interrupted_twice(void) {
  quietus_add_hook("endless", deliver_forever, NULL);
  route();
  interrupt();
  await_started(1);
  interrupt();
  sleep_forever();
}

static void routed_but_left_alone(void) {
  quietus_configure(&(quietus_options){.grace_ms = 5000});
  route();
}

const exit_case file_cases[] = {{"temporary-files", temporary_files},
                                {"kept-by-another-name", kept_by_another_name},
                                {"temporary-past-deadline", temporary_past_deadline},
                                {"temporary-on-plain-exit", temporary_on_plain_exit},
                                {"interrupted", interrupted},
                                {"interrupted-twice", interrupted_twice},
                                {"routed-but-left-alone", routed_but_left_alone},
                                {NULL, NULL}};
