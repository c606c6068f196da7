#include "os/interrupts.h"

#include <windows.h>

static void (*handler)(int code);

static BOOL WINAPI on_console_event(DWORD event) {
  /* A service gets these two for other people's sessions. */
  if (event == CTRL_LOGOFF_EVENT || event == CTRL_SHUTDOWN_EVENT)
    return FALSE;
  handler((int)CONTROL_C_EXIT);
  /* After a close, Windows ends the process as soon as this returns. After Ctrl+C it must return,
   * or a second one would wait behind it. */
  if (event == CTRL_CLOSE_EVENT)
    Sleep(INFINITE);
  return TRUE;
}

bool quietus__catch_interrupts(void (*on_interrupt)(int code)) {
  handler = on_interrupt;
  return SetConsoleCtrlHandler(on_console_event, TRUE);
}

void quietus__die_of_interrupt(int code) { TerminateProcess(GetCurrentProcess(), (UINT)code); }
