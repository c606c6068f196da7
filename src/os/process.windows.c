#include "os/process.h"

#include <stdlib.h>
#include <windows.h>

quietus_strategy quietus__effective_strategy(quietus_strategy asked) { return asked; }

const char *quietus__last_call_name(quietus_strategy strategy) {
  static const char *const names[] = {"TerminateProcess", "ExitProcess", "_exit", "exit"};
  return names[strategy];
}

void quietus__last_call(quietus_strategy strategy, int code) {
  switch (strategy) {
  case QUIETUS_JOIN:
    exit(code);
  case QUIETUS_CRT_EXIT:
    _exit(code);
  case QUIETUS_EXIT_PROCESS:
    ExitProcess((UINT)code);
  case QUIETUS_TERMINATE:
    break;
  }
  for (;;)
    TerminateProcess(GetCurrentProcess(), (UINT)code);
}

int quietus__visible_code(int code) { return code; }

void quietus__write_error(const char *text, size_t size) {
  DWORD written;
  WriteFile(GetStdHandle(STD_ERROR_HANDLE), text, (DWORD)size, &written, NULL);
}

/* Windows has no such signal: the write simply fails. */
void quietus__defer_pipe_signal(void (*on_signal)(int)) { (void)on_signal; }

void quietus__raise_pipe_signal(void) {}
