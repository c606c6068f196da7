#include "teardown.h"

#include <signal.h>
#include <stdint.h>

static HANDLE awaited;
static SECURITY_ATTRIBUTES inherited = {sizeof inherited, NULL, TRUE};

static void wait_for_it(void) { WaitForSingleObject(awaited, INFINITE); }

static void start_child(const char *how, HANDLE given, DWORD flags) {
  char line[64];
  snprintf(line, sizeof line, "teardown %s %u", how, (unsigned)(uintptr_t)given);
  STARTUPINFOA startup = {.cb = sizeof startup};
  PROCESS_INFORMATION child;
  require(
      CreateProcessA(own_arguments[0], line, NULL, NULL, TRUE, flags, NULL, NULL, &startup, &child),
      "no child\n");
  DEBUG_EVENT event;
  while ((flags & DEBUG_ONLY_THIS_PROCESS) && WaitForDebugEvent(&event, INFINITE) &&
         ContinueDebugEvent(event.dwProcessId, event.dwThreadId, DBG_CONTINUE) &&
         event.dwDebugEventCode != EXIT_PROCESS_DEBUG_EVENT)
    continue;
}

static void release(void) {
  HANDLE given = (HANDLE)(uintptr_t)strtoul(own_arguments[2], NULL, 10);
  DWORD written;
  sleep_ms(given ? RELEASE_MS : 200);
  if (!SetEvent(given) && !ReleaseSemaphore(given, 1, NULL))
    WriteFile(given, "x", 1, &written, NULL);
}

static void await_child(HANDLE own, HANDLE given) {
  awaited = own;
  start_child("release", given, 0);
  atexit(wait_for_it);
}

static void inherited_event(void) {
  HANDLE event = CreateEventW(&inherited, FALSE, FALSE, NULL);
  await_child(event, event);
}

static void inherited_semaphore(void) {
  HANDLE semaphore = CreateSemaphoreW(&inherited, 0, 1, NULL);
  await_child(semaphore, semaphore);
}

static void overlapped_read(void) {
  static OVERLAPPED request;
  static char byte, name[64];
  snprintf(name, sizeof name, "\\\\.\\pipe\\teardown-%lu", GetCurrentProcessId());
  HANDLE pipe =
      CreateNamedPipeA(name, PIPE_ACCESS_INBOUND | FILE_FLAG_OVERLAPPED, 0, 1, 0, 0, 0, NULL);
  HANDLE writer = CreateFileA(name, GENERIC_WRITE, 0, &inherited, OPEN_EXISTING, 0, NULL);
  request.hEvent = CreateEventW(NULL, TRUE, FALSE, NULL);
  ReadFile(pipe, &byte, 1, NULL, &request);
  await_child(request.hEvent, writer);
}

static void lone_event(void) {
  awaited = CreateEventW(&inherited, FALSE, FALSE, NULL);
  atexit(wait_for_it);
}

static void on_interrupt(int number) { SetEvent(number ? awaited : NULL); }

static void interrupt_event(void) {
  signal(SIGINT, on_interrupt);
  lone_event();
}

/* The probe stays out of a child that is being debugged. */
static void unwatched_child(void) { start_child("release", NULL, DEBUG_ONLY_THIS_PROCESS); }

static void breakaway_child(void) { start_child("release", NULL, CREATE_BREAKAWAY_FROM_JOB); }

static void unix_child(void) {
  STARTUPINFOA startup = {.cb = sizeof startup};
  PROCESS_INFORMATION child;
  require(CreateProcessA("Z:\\bin\\true", NULL, NULL, NULL, FALSE, 0, NULL, NULL, &startup, &child),
          "no child\n");
}

static BOOL WINAPI exit_with_42(DWORD event) { ExitProcess(42 + event); }

static void await_interrupt(void) {
  if (is(own_arguments[2], "handled"))
    SetConsoleCtrlHandler(exit_with_42, TRUE);
  fclose(fopen("ready", "w"));
  sleep_forever();
}

static volatile LONG is_faulting;

THREAD(fault_in_worker) {
  is_faulting = 1;
  return (thread_result) * (volatile char *)context;
}

/* Unwatched, the crash has ended the process long before this wait has. */
static void outrun_crash(void) {
  start_thread(fault_in_worker, NULL);
  while (!is_faulting)
    continue;
  sleep_ms(10);
}

/* The first cycle dies while its probe is reporting, by a call that no hook sees. */
static void die_in_report(void) {
  typedef LONG(NTAPI * terminate_call)(HANDLE, LONG);
  terminate_call terminate = (terminate_call)(void (*)(void))GetProcAddress(
      GetModuleHandleW(L"ntdll.dll"), "NtTerminateProcess");
  outrun_crash();
  if (is(own_arguments[2], "1"))
    terminate(GetCurrentProcess(), 9);
  sleep_forever();
}

static HMODULE load_library(void) {
  HMODULE library = LoadLibraryW(L"teardown-library.dll");
  require(library != NULL, "no library\n");
  return library;
}

static void stick_in_unload(void) { FreeLibrary(load_library()); }

static void stick_in_detach(void) {
  FILE *file = fopen("written", "w");
  load_library();
  fputs("kept", file);
  fputs("kept", stdout);
  fflush(is(own_arguments[2], "stdout") ? file : is(own_arguments[2], "file") ? stdout : NULL);
  ExitProcess(0);
}

const teardown_case platform_cases[] = {{"release", release},
                                        {"inherited-event", inherited_event},
                                        {"inherited-semaphore", inherited_semaphore},
                                        {"overlapped-read", overlapped_read},
                                        {"lone-event", lone_event},
                                        {"interrupt-event", interrupt_event},
                                        {"unwatched-child", unwatched_child},
                                        {"breakaway-child", breakaway_child},
                                        {"unix-child", unix_child},
                                        {"await-interrupt", await_interrupt},
                                        {"outrun-crash", outrun_crash},
                                        {"die-in-report", die_in_report},
                                        {"stick-in-unload", stick_in_unload},
                                        {"stick-in-detach", stick_in_detach},
                                        {NULL, NULL}};
