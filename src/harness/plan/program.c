#include "plan/program.h"

#include "image/file.h"
#include "support/files.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>

#if defined(_WIN32) && (defined(_M_ARM64) || defined(__aarch64__))
#define RUNNER_MACHINE PE_MACHINE_ARM64
#elif defined(_WIN32) && !defined(_WIN64)
#define RUNNER_MACHINE PE_MACHINE_X86
#else
#define RUNNER_MACHINE PE_MACHINE_X64
#endif

char *find_program(const char *word, const char *base) {
  bool has_directory = base_name(word) != word;
  char *found = has_directory ? NULL : find_on_path(word);
  /* Like Windows itself, take a bare name from the working directory too. */
  for (int suffixed = 0; !found && suffixed <= HOST_IS_WINDOWS; suffixed++) {
    char *name = format_text("%s%s", word, suffixed ? ".exe" : ""),
         *path = absolute_path(name, base);
    if (is_pe_file(path) || (has_directory && is_file(path)))
      found = copy_text(path);
    free(path);
    free(name);
  }
  return found;
}

static const char *machine_name(unsigned machine) {
  return machine == PE_MACHINE_X86     ? "32-bit x86"
         : machine == PE_MACHINE_X64   ? "x86-64"
         : machine == PE_MACHINE_ARM64 ? "ARM64"
                                       : "an unknown processor";
}

platform *platform_for(const char *program, const json_t *settings) {
  pe_image image;
  if (!open_pe_file(&image, program)) {
    if (HOST_IS_WINDOWS)
      fatal("%s is not a Windows program; run a script through its interpreter", program);
    if (!is_executable(program))
      fatal("%s is not executable", program);
    return native_platform();
  }
  close_pe_file(&image);
  if (image.is_library)
    fatal("%s is a DLL, not a program", program);
  if (image.machine != RUNNER_MACHINE)
    fatal("%s has the wrong architecture: it is for %s, and this quietus runs %s Windows programs",
          program, machine_name(image.machine), machine_name(RUNNER_MACHINE));
  return wine_platform(json_string_value(field(settings, "ucrt")));
}

static json_t *search_path(const char *program, const platform *where, const json_t *settings) {
  json_t *directories = json_array();
  char *own = directory_of(program), *root = get_variable("SystemRoot");
  append_formatted(directories, "%s", own);
  if (where->is_wine)
    append_formatted(directories, "%s/drive_c/windows/system32", where->prefix);
  else
    append_formatted(directories, "%s/System32", root ? root : "C:/Windows");
  append_formatted(directories, "%s",
                   field(settings, "directory") ? text_field(settings, "directory") : ".");
  json_array_extend(directories, field(settings, "library-path"));
  json_t *listed = split_variable(where->is_wine ? "WINEPATH" : "PATH", ";");
  FOR_EACH (entry, listed) {
    char *local = to_host_path(where, as_text(entry));
    append_formatted(directories, "%s", local);
    free(local);
  }
  json_decref(listed);
  free(root);
  free(own);
  return directories;
}

static char *find_library(const char *name, const json_t *directories) {
  char *found = NULL;
  FOR_EACH (directory, directories) {
    json_t *names = found ? NULL : list_directory(as_text(directory));
    FOR_EACH (candidate, names)
      if (!found && same_letters(as_text(candidate), name))
        found = format_text("%s/%s", as_text(directory), as_text(candidate));
    json_decref(names);
  }
  return found;
}

static char *check_imports(const char *path, const json_t *directories, json_t *seen) {
  pe_image image;
  if (!open_pe_file(&image, path))
    return format_text("%s is not a DLL", path);
  json_t *imports = pe_imports(&image);
  close_pe_file(&image);
  char *problem = image.machine == RUNNER_MACHINE
                      ? NULL
                      : format_text("%s has the wrong architecture: it is for %s", path,
                                    machine_name(image.machine));
  FOR_EACH (import, imports) {
    const char *name = as_text(import);
    /* These are the system's aliases, not files. */
    if (problem || field(seen, name) || starts_with_letters(name, "api-ms-") ||
        starts_with_letters(name, "ext-ms-"))
      continue;
    set_flag(seen, name, true);
    char *library = find_library(name, directories);
    problem = library ? check_imports(library, directories, seen)
                      : format_text("the DLL %s, which %s needs, is missing; put it beside the "
                                    "program or give --library-path",
                                    name, base_name(path));
    free(library);
  }
  json_decref(imports);
  return problem;
}

char *explain_load_failure(const char *program, const platform *where, const json_t *settings) {
  json_t *directories = search_path(program, where, settings), *seen = json_object();
  char *problem = check_imports(program, directories, seen);
  json_decref(seen);
  json_decref(directories);
  return problem;
}
