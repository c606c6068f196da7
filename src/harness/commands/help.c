/* --help and the man page, from the same tables. */
#include "commands/commands.h"

#include "options/settings.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>

#define TAGLINE "find and explain programs that hang or lose output at exit"
#define STATUSES                                                                                   \
  "Exit status: 0 if nothing was found, 1 for findings, 2 if it could not run or is incomplete.\n" \
  "`run` passes on its command's."

const subcommand subcommands[6] = {
    {"stress",
     IN_STRESS,
     stress_command,
     "[OPTION...] -- COMMAND...",
     "repeat a command and judge each cycle",
     "Each cycle gets an empty directory, which {scratch} stands for in the command, as {cycle} "
     "does\n"
     "for its number. A Windows program on Linux runs under Wine. With no --timeout, a limit is\n"
     "learnt from the first cycles.",
     {"quietus stress -n 6000 -- ./tool.exe input.txt",
      "quietus stress --expect-file a.out=good.out -- ld.lld main.o -o {scratch}/a.out",
      "quietus stress --amplify --stop-at-first -- ./tool.exe",
      "quietus stress --suite suite.json --json results.json"}},
    {"audit",
     IN_AUDIT,
     audit_command,
     "[OPTION...] -- COMMAND...",
     "run it once and list what could hang at exit",
     "Follows child processes, and needs no rebuild. A finding pairs a lock, wait or heap call in\n"
     "exit-time code with a thread that could have been killed holding it.",
     {"quietus audit -- ./tool.exe input.txt",
      "quietus audit --ucrt ucrtbase.dll --suppress reviewed.txt -- clang.exe main.c"}},
    {"run",
     IN_RUN,
     run_command,
     "[OPTION...] -- COMMAND...",
     "wrap a build step or a whole build",
     "Streams, signals and the exit code pass through. It ends only a process that provably "
     "cannot\n"
     "finish its exit, and explains that on stderr.",
     {"quietus run --timeout 50m -- ninja -C build",
      "cmake -B build '-DCMAKE_C_LINKER_LAUNCHER=quietus;run;--'"}},
    {"stacks",
     IN_STACKS,
     stacks_command,
     "[OPTION...] PID",
     "explain a process that is stuck now",
     "The process is left as it was. For a program under Wine, give its Linux process id.",
     {"quietus stacks 4242"}},
    {"replay",
     IN_REPLAY,
     replay_command,
     "[OPTION...] DIR",
     "run a saved failure again",
     "Runs the saved command once, with the same checks and the same schedule of delays. Read\n"
     "DIR/failure.json first if someone else sent it: it names the program to run.",
     {"quietus replay quietus-failures/exit_hang-1a2b3c4d-1",
      "quietus replay -n 500 --stop-at-first quietus-failures/crash-5e6f7a8b-1"}},
    {"report",
     IN_REPORT,
     report_command,
     "[OPTION...] FILE...",
     "merge results and render them",
     "Each FILE comes from --json, or is a saved failure's directory.",
     {"quietus report --format html -o report.html shard-*.json",
      "quietus report --symbols build results.json", "quietus report --before old.json new.json"}},
};

static char *spelling_of(const setting *option) {
  return format_text("%c%c%c --%s%s%s", option->letter ? '-' : ' ',
                     option->letter ? option->letter : ' ', option->letter ? ',' : ' ',
                     option->member.key, option->placeholder ? " " : "",
                     or_empty(option->placeholder));
}

static char *meaning_of(const setting *option, const char *line_break) {
  char *choices = option->kind == CHOICE ? list_choices(option) : NULL;
  char *meaning =
      format_text("%s%s%s%s%s", option->help, may_repeat(option) ? "; may be repeated" : "",
                  choices ? ":" : "", choices ? line_break : "", or_empty(choices));
  free(choices);
  return meaning;
}

static void write_overview(buffer *out) {
  buffer_add_text(out, "quietus: " TAGLINE "\n\nUsage: quietus COMMAND [OPTION...]\n\n");
  for (size_t i = 0; i < COUNT_OF(subcommands); i++)
    buffer_format(out, "  %-8s%s\n", subcommands[i].name, subcommands[i].purpose);
  buffer_add_text(out, "\nExamples:\n");
  for (size_t i = 0; i < COUNT_OF(subcommands); i++)
    buffer_format(out, "  %s\n", subcommands[i].examples[0]);
  buffer_add_text(out, "\n`quietus COMMAND --help` lists a command's options.\n" STATUSES "\n");
}

void write_help(buffer *out, const subcommand *about) {
  if (!about) {
    write_overview(out);
    return;
  }
  buffer_format(out, "quietus %s: %s\n\nUsage: quietus %s %s\n\n%s\n\nOptions:\n", about->name,
                about->purpose, about->name, about->usage, about->description);
  for (size_t i = 0; i < setting_count; i++) {
    char *spelling = spelling_of(&all_settings[i]);
    char *meaning = meaning_of(&all_settings[i], "\n                                 ");
    if (all_settings[i].places & about->place)
      buffer_format(out, "  %-31s%s\n", spelling, meaning);
    free(meaning);
    free(spelling);
  }
  buffer_add_text(out, "\nExamples:\n");
  for (size_t i = 0; i < COUNT_OF(about->examples) && about->examples[i]; i++)
    buffer_format(out, "  %s\n", about->examples[i]);
}

static void add_roff(buffer *out, const char *before, const char *text, const char *after) {
  char *dashed = replace_all(text + strspn(text, " "), "-", "\\-");
  char *quoted = replace_all(dashed, "'", "\\(aq");
  buffer_format(out, "%s%s%s", before, quoted, after);
  free(quoted);
  free(dashed);
}

void write_manual(buffer *out) {
  buffer_add_text(out, ".TH QUIETUS 1 \"\" \"quietus " QUIETUS_VERSION
                       "\"\n.SH NAME\nquietus \\- " TAGLINE "\n.SH SYNOPSIS\n");
  for (const subcommand *about = subcommands; about < subcommands + COUNT_OF(subcommands);
       about++) {
    add_roff(out, "\\fBquietus ", about->name, "\\fR ");
    add_roff(out, "", about->usage, "\n.br\n");
  }
  buffer_add_text(out, ".SH COMMANDS\n");
  for (const subcommand *about = subcommands; about < subcommands + COUNT_OF(subcommands);
       about++) {
    buffer_format(out, ".SS %s: %s\n", about->name, about->purpose);
    add_roff(out, "", about->description, "\n");
    for (size_t i = 0; i < setting_count; i++) {
      char *spelling = spelling_of(&all_settings[i]), *meaning = meaning_of(&all_settings[i], " ");
      if (all_settings[i].places & about->place) {
        add_roff(out, ".TP\n\\fB", spelling, "\\fR\n");
        add_roff(out, "", meaning, "\n");
      }
      free(meaning);
      free(spelling);
    }
    buffer_add_text(out, ".PP\n.EX\n");
    for (size_t i = 0; i < COUNT_OF(about->examples) && about->examples[i]; i++)
      add_roff(out, "", about->examples[i], "\n");
    buffer_add_text(out, ".EE\n");
  }
  buffer_add_text(
      out, ".SH EXIT STATUS\n" STATUSES "\n.SH ENVIRONMENT\n"
           ".TP\n.B QUIETUS_WINE\nThe Wine to use.\n"
           ".TP\n.B QUIETUS_WINE_ALL_ZONES\nSet to 1 to keep every time zone in the prefix.\n"
           ".TP\n.B QUIETUS_SYMBOLIZER\nThe llvm\\-symbolizer to use.\n"
           ".TP\n.B QUIETUS_CACHE\nWhere the Wine prefix is kept (~/.cache/quietus).\n"
           ".TP\n.B NO_COLOR\nTurns colour off.\n");
}
