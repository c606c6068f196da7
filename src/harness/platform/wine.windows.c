/* On Windows every program is native. */
#include "platform/platform.h"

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

child_launch wine_launch(const platform *where) {
  (void)where;
  return (child_launch){0};
}

const char *wine_version(const platform *where) {
  (void)where;
  return "";
}
