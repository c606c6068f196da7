#include "schedule/signals.h"

#include <windows.h>

void survive_failed_writes(void) {}

void inherit_signals(cycle_request *request) { (void)request; }

/* The console gives Ctrl+C to the command too. */
static BOOL WINAPI leave_to_the_command(DWORD event) {
  return event == CTRL_C_EVENT || event == CTRL_BREAK_EVENT;
}

void catch_signals(const cycle_request *request, void (*on_signal)(int signal_number)) {
  (void)request, (void)on_signal;
  SetConsoleCtrlHandler(leave_to_the_command, TRUE);
}

void die_of_signal(int signal_number) { (void)signal_number; }
