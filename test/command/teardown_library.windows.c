/* A library that never finishes unloading. */
#include <windows.h>

BOOL WINAPI DllMain(HINSTANCE module, DWORD reason, void *at_process_exit);

BOOL WINAPI DllMain(HINSTANCE module, DWORD reason, void *at_process_exit) {
  (void)module, (void)at_process_exit;
  if (reason == DLL_PROCESS_DETACH)
    WaitForSingleObject(CreateEventW(NULL, FALSE, FALSE, NULL), INFINITE);
  return TRUE;
}
