#include "os/process.h"

#include <stdlib.h>
#include <windows.h>

unsigned long quietus__process_id(void) { return GetCurrentProcessId(); }

void quietus__call_in_forked_child(void (*function)(void)) { (void)function; }

const char *quietus__last_call_name(quietus_strategy strategy) {
  static const char *const names[] = {"TerminateProcess", "ExitProcess", "_exit", "exit"};
  return names[strategy];
}

void quietus__last_call(quietus_strategy strategy, int code) {
  if (strategy == QUIETUS_JOIN)
    exit(code);
  if (strategy == QUIETUS_CRT_EXIT)
    _exit(code);
  if (strategy == QUIETUS_EXIT_PROCESS)
    ExitProcess((UINT)code);
  for (;;)
    TerminateProcess(GetCurrentProcess(), (UINT)code);
}

int quietus__visible_code(int code) { return code; }

void quietus__write_error(const char *text, size_t size) {
  DWORD written;
  WriteFile(GetStdHandle(STD_ERROR_HANDLE), text, (DWORD)size, &written, NULL);
}
