#include "host/platform.h"

#include "capture/proc.posix.h"
#include "image/file.h"
#include "support/child.h"
#include "support/files.h"
#include "support/text.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* No installer prompts, menu entries or debugger; and a ucrtbase.dll beside the program is used. */
#define OVERRIDES "mscoree,mshtml,winemenubuilder.exe,winedbg.exe=;ucrtbase=n,b"
/* If we are killed, the server goes by itself this long after the last program. */
#define LINGER "-p3"

enum { TEB_PROCESS_ID = 0x40 };

static platform *platforms;

static char *find_wine(void) {
  char *chosen = get_variable("QUIETUS_WINE");
  if (chosen && *chosen) {
    char *found = strchr(chosen, '/') ? absolute_path(chosen, NULL) : find_on_path(chosen);
    if (!found || !is_executable(found))
      fatal("Wine is missing: QUIETUS_WINE is '%s', which is not a program", chosen);
    free(chosen);
    return found;
  }
  free(chosen);
  char *found = find_on_path("wine64");
  if (!found && is_executable("/usr/lib/wine/wine64"))
    found = copy_text("/usr/lib/wine/wine64");
  if (!found && (found = find_on_path("wine")) == NULL)
    fatal("Wine is missing, and this is a Windows program: install wine64, or set QUIETUS_WINE");
  return found;
}

static char *find_server(const char *wine) {
  static const char *const beside[] = {"wineserver64", "wineserver"};
  char *directory = directory_of(wine), *found = NULL;
  for (size_t i = 0; i < COUNT_OF(beside) && !(found && is_executable(found)); i++) {
    free(found);
    found = format_text("%s/%s", directory, beside[i]);
  }
  free(directory);
  if (is_executable(found))
    return found;
  free(found);
  if ((found = find_on_path("wineserver")) == NULL)
    fatal("Wine's wineserver is neither beside %s nor on PATH", wine);
  return found;
}

static char *cache_directory(void) {
  static const char *const places[][2] = {
      {"QUIETUS_CACHE", ""}, {"XDG_CACHE_HOME", "/quietus"}, {"HOME", "/.cache/quietus"}};
  for (size_t i = 0; i < COUNT_OF(places); i++) {
    const char *value = getenv(places[i][0]);
    if (!value || !*value)
      continue;
    char *base = absolute_path(value, NULL), *whole = format_text("%s%s", base, places[i][1]);
    free(base);
    return whole;
  }
  fatal("there is nowhere to keep a Wine prefix: set HOME or QUIETUS_CACHE");
}

static bool keeps_every_zone(void) {
  const char *asked = getenv("QUIETUS_WINE_ALL_ZONES");
  return asked && *asked && strcmp(asked, "0") != 0;
}

/* A trimmed prefix knows one time zone, so each has its own. */
static char *name_prefix(const char *build) {
  char *cache = cache_directory();
  tzset();
  char *path = keeps_every_zone() ? format_text("%s/wine/%.12s", cache, build)
                                  : format_text("%s/wine/%.12s-%s%ld%s", cache, build, tzname[0],
                                                timezone / 60, daylight ? tzname[1] : "");
  free(cache);
  return path;
}

static void close_all(void) {
  for (platform *where = platforms; where; where = where->next)
    close_platform(where);
}

platform *wine_platform(const char *ucrt) {
  for (platform *known = platforms; known; known = known->next)
    if (strcmp(known->ucrt ? known->ucrt : "", ucrt ? ucrt : "") == 0)
      return known;
  char *build = ucrt ? file_build_id(ucrt) : copy_text("plain");
  if (!build || (ucrt && !same_letters(base_name(ucrt), "ucrtbase.dll")))
    fatal("--ucrt needs Microsoft's ucrtbase.dll, and %s is not that", ucrt);
  platform *where = allocate(sizeof *where);
  *where = (platform){.next = platforms, .is_wine = true, .is_windows = true, .use_lock = -1};
  where->wine = find_wine();
  where->server = find_server(where->wine);
  where->ucrt = ucrt ? copy_text(ucrt) : NULL;
  where->prefix = name_prefix(build);
  free(build);
  if (!platforms)
    atexit(close_all);
  return platforms = where;
}

static json_t *launch_of(const platform *where, const char *program) {
  return json_pack("{s[o]s{soss}}", "words", text_value(program), "environment", "WINEPREFIX",
                   text_value(where->prefix), "WINEARCH", "win64");
}

json_t *wine_launch(const platform *where) {
  json_t *launch = launch_of(where, where->wine), *environment = field(launch, "environment");
  const char *debug = getenv("WINEDEBUG"), *overrides = getenv("WINEDLLOVERRIDES");
  set_text(environment, "WINEDEBUG", debug ? debug : "-all");
  set_formatted(environment, "WINEDLLOVERRIDES", OVERRIDES ";%s", overrides ? overrides : "");
  /* Wine reads file names and arguments in the locale's encoding, and ours are UTF-8. */
  set_text(environment, "LC_ALL", "C.UTF-8");
  set_flag(launch, "fixed_addresses", true);
  return launch;
}

static int64_t run_with(json_t *launch, const char *first, const char *second) {
  json_array_append_new(field(launch, "words"), json_string(first));
  if (second)
    json_array_append_new(field(launch, "words"), json_string(second));
  int64_t status = run_child(launch, NULL, NULL);
  json_decref(launch);
  return status;
}

const char *wine_version(const platform *where) {
  static buffer version;
  if (!version.bytes) {
    json_t *launch = json_pack("{s[os]}", "words", text_value(where->wine), "--version");
    buffer_add(&version, "", 0);
    run_child(launch, NULL, &version);
    version.bytes[strcspn(version.bytes, "\n")] = '\0';
    json_decref(launch);
  }
  return version.bytes;
}

static int lock(const platform *where, const char *purpose, int kind) {
  char *path = format_text("%s/quietus-%s.lock", where->prefix, purpose);
  int file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  while (file >= 0 && flock(file, kind) != 0 && errno == EINTR)
    continue;
  if (file < 0)
    fatal("cannot open %s: %s", path, strerror(errno));
  free(path);
  return file;
}

static void make_prefix(const platform *where, const char *mark) {
  note("making a Wine prefix in %s; this happens once", where->prefix);
  if (run_with(wine_launch(where), "wineboot", "--init") != 0)
    fatal("Wine (%s) could not make a prefix in %s", where->wine, where->prefix);
  if (!keeps_every_zone())
    run_with(runner_launch(where), "trim", NULL);
  run_with(launch_of(where, where->server), "-k", NULL);
  run_with(launch_of(where, where->server), "-w", NULL);
  if (where->ucrt) {
    buffer library = {0};
    char *target = format_text("%s/drive_c/windows/system32/ucrtbase.dll", where->prefix);
    if (!read_file(where->ucrt, SIZE_MAX, &library))
      fatal("cannot read %s: %s", where->ucrt, strerror(errno));
    remove_tree(target);
    write_file(target, library.bytes, library.size);
    buffer_free(&library);
    free(target);
  }
  write_file(mark, "", 0);
}

void open_platform(platform *where) {
  if (!where->is_wine || where->use_lock >= 0)
    return;
  json_decref(runner_launch(where));
  if (!make_directories(where->prefix))
    fatal("cannot make the Wine prefix %s", where->prefix);
  /* One at a time, or two would make the prefix at once. */
  int turn = lock(where, "turn", LOCK_EX);
  where->use_lock = lock(where, "use", LOCK_SH);
  char *mark = format_text("%s/quietus-ready", where->prefix);
  if (!is_file(mark))
    make_prefix(where, mark);
  free(mark);
  /* The first program starts Wine's services, which must not inherit anybody's pipes. */
  run_with(launch_of(where, where->server), LINGER, NULL);
  int64_t status = run_with(runner_launch(where), "check", NULL);
  close(turn);
  if (status != 0)
    fatal("Wine (%s) cannot run 64-bit programs in %s; try removing that directory", where->wine,
          where->prefix);
}

void close_platform(platform *where) {
  if (where->use_lock < 0)
    return;
  /* No turn is taken: whoever starts meanwhile waits for the shared lock. */
  if (!where->keeps_server && flock(where->use_lock, LOCK_EX | LOCK_NB) == 0)
    run_with(launch_of(where, where->server), "-k", NULL);
  close(where->use_lock);
  where->use_lock = -1;
}

/* Wine points the GS register at each thread's TEB. */
static uint32_t read_windows_pid(uint32_t pid) {
  uint32_t id = 0;
#if defined(__x86_64__)
  json_t *threads = list_threads(pid);
  FOR_EACH (number, threads) {
    pid_t thread = (pid_t)json_integer_value(number);
    int status = 0;
    struct user_regs_struct registers = {0};
    if (id || strcmp(wait_of(pid, (uint32_t)thread), "gone") == 0 ||
        ptrace(PTRACE_SEIZE, thread, 0, 0) != 0)
      continue;
    ptrace(PTRACE_INTERRUPT, thread, 0, 0);
    waitpid(thread, &status, __WALL);
    ptrace(PTRACE_GETREGS, thread, 0, &registers);
    if (registers.gs_base)
      id = (uint32_t)ptrace(PTRACE_PEEKDATA, thread, registers.gs_base + TEB_PROCESS_ID, 0);
    ptrace(PTRACE_DETACH, thread, 0, (long)(status >> 16 ? 0 : WSTOPSIG(status)));
  }
  json_decref(threads);
#else
  (void)pid;
#endif
  return id;
}

static const char *value_in(const buffer *environment, const char *name_and_equals) {
  for (size_t at = 0; at < environment->size; at += strlen(environment->bytes + at) + 1)
    if (starts_with(environment->bytes + at, name_and_equals))
      return environment->bytes + at + strlen(name_and_equals);
  return NULL;
}

platform *platform_of_process(uint32_t pid, uint32_t *windows_pid) {
  static platform theirs = {.is_wine = true, .is_windows = true, .use_lock = -1};
  buffer maps = read_proc("/proc/%" PRIu32 "/maps", pid);
  *windows_pid = strstr(maps.bytes, "/ntdll.so") ? read_windows_pid(pid) : 0;
  buffer_free(&maps);
  if (!*windows_pid)
    return NULL;
  buffer environment = read_proc("/proc/%" PRIu32 "/environ", pid);
  const char *prefix = value_in(&environment, "WINEPREFIX="),
             *home = value_in(&environment, "HOME=");
  theirs.prefix = prefix ? copy_text(prefix) : format_text("%s/.wine", home ? home : "");
  theirs.wine = find_wine();
  buffer_free(&environment);
  return &theirs;
}
