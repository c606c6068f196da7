/* On Windows every program is native. */
#include "host/platform.h"

platform *wine_platform(const char *ucrt) {
  (void)ucrt;
  return native_platform();
}

platform *platform_of_process(uint32_t pid, uint32_t *windows_pid) {
  *windows_pid = pid;
  return NULL;
}

void open_platform(platform *where) { (void)where; }

void close_platform(platform *where) { (void)where; }

json_t *wine_launch(const platform *where) {
  (void)where;
  return json_object();
}

const char *wine_version(const platform *where) {
  (void)where;
  return "";
}
