#!/usr/bin/env bash
# shellcheck disable=SC2317,SC2016 # run_tests calls the functions; sh expands the quoted scripts
# shellcheck source=test/command/lib.sh
source "$(dirname "$0")/lib.sh"
held=$builds/linux-shared/bin/held

# A critical section, the heap and stdio do not hang in detach under Wine, so audit names those.
test_each_hazard_is_named_with_its_line() {
  for configuration in gcc-msvcrt-dll clang-dll; do
    local program=$builds/$configuration/bin/held.exe
    for hazard in srw mutex spin event condition; do
      gives 1 quietus stress -n 1 -- "$program" raw-_exit $hazard stuck
      shows "DLL detach of hazard.dll: ${hazard}_destructor \(hazard.c:[0-9]+\)"
      shows 'seen to be stuck'
    done
    for hazard in section heap stdio; do
      gives 1 quietus audit -- "$program" raw-ExitProcess $hazard cooperative
      shows "${hazard}_destructor \(hazard.c:[0-9]+\)"
    done
  done
}

test_failures_group_by_stack_and_replay() {
  echo one >arguments.rsp
  SECRET=hunter2 NAMED=kept gives 1 quietus stress -n 10 --keep-env NAMED -- sh -c \
    'echo x >"$QUIETUS_SCRATCH/file"; test $(({cycle} % 5)) = 0 && exec "$0" raw-exit spin stuck; exec "$0" raw-exit mutex stuck' \
    "$held" @arguments.rsp
  shows '8 x exit_hang.*mutex_destructor'
  shows '2 x exit_hang.*spin_destructor'
  equal "$(find quietus-failures -name failure.json | wc -l)" 5
  ! grep -rq hunter2 quietus-failures || fail "the environment leaked"
  local saved
  saved=$(dirname "$(grep -l spin_destructor quietus-failures/*/report.txt | head -n 1)")
  shows NAMED=kept "$saved/failure.json"
  equal "$(cat "$saved/scratch/file" "$saved"/response-*.rsp)" $'x\none'
  [[ ! -e $saved/memory.dmp ]] || fail "a dump was saved unasked"
  gives 1 quietus replay "$saved"
  shows '1 x exit_hang.*spin_destructor'
}

test_a_dump_is_saved_on_request() {
  gives 1 quietus stress -n 1 --dump --failures linux -- "$held" raw-exit mutex stuck
  equal "$(head -c 4 linux/*/memory.dmp | tail -c 3)" ELF
  gives 1 quietus stress -n 1 --dump --failures wine -- "$builds/clang-dll/bin/held.exe" raw-exit mutex stuck
  equal "$(head -c 4 wine/*/memory.dmp)" MDMP
}

test_names_never_come_from_another_build() {
  mkdir symbols
  echo 'int main(void) { return *(volatile int *)0; }' >first.c
  echo 'int impostor(void) { return 1; } int main(void) { return impostor(); }' >second.c
  for compiler in "cc -gdwarf-4" "cc -gdwarf-5" "x86_64-w64-mingw32-gcc-posix -gdwarf-5"; do
    $compiler first.c -o program.exe && cp program.exe symbols
    QUIETUS_SYMBOLIZER=true gives 1 quietus stress -n 1 --json raw.json -- ./program.exe
    $compiler second.c -o program.exe
    gives 1 quietus report raw.json
    shows 'another build' && hides 'impostor|second.c|first.c'
    gives 1 quietus report --symbols symbols raw.json
    shows 'main \(first.c:1\)'
  done
}

test_reports_keep_markup_as_text() {
  local name=$'<script>alert("x")</script> | `a` \033[2J'
  gives 1 quietus stress -n 3 --name "$name" --row "$name" --column '<b>' --json a.json -- \
    sh -c 'printf "<img src=x>\033[2J\377 ]]> \`\`\`\`"; exit 1'
  for format in text junit markdown html; do
    gives 1 quietus report --format $format a.json a.json
    hides $'\033|\377'
    shows '6 of 6'
    [[ $format != html && $format != junit ]] || hides '<script|<img|<b>'
    [[ $format != markdown ]] || { shows '^### \\<script\\>' && shows '^`{5,}text'; }
    [[ $format != junit ]] || xmllint --noout out || fail "the XML is malformed"
  done
  head -c 200 a.json >cut.json
  gives 2 quietus report cut.json && shows 'cut.json is truncated'
  jq '.format = 2' a.json >new.json
  gives 2 quietus report new.json && shows 'new.json has format 2'
}

test_stored_files_of_format_1_still_open() {
  gives 1 quietus report "$root/test/stored/format-1" && shows '1 x wrong_code'
  gives 1 quietus replay "$root/test/stored/format-1" && shows 'it exited with code 3'
  local stored=$root/test/stored/format-1/stacks.json
  gives 1 quietus report --format json "$stored"
  jq -c 'del(.quietus) | tostream | select(length == 2 and .[1] != [] and .[1] != {})' "$stored" |
    sed 's/"last_call"/"detach"/' | sort >before
  jq -c 'tostream' out | sort >after
  equal "$(comm -23 before after)" ''
  gives 1 quietus report "$stored" && shows 'DLL detach of hazard.dll' && shows ': exiting$' && shows '1\. \[lock\]'
}

test_a_comparison_says_whether_the_fix_is_shown() {
  gives 1 quietus stress -n 100 --json before.json -- sh -c 'test {cycle} -gt 3'
  gives 0 quietus stress -n 50 --json few.json -- true
  gives 0 quietus report --before before.json few.json && shows 'not shown yet: that takes 120 more'
  gives 0 quietus report --before before.json few.json few.json few.json few.json && shows 'fix is shown'
}

test_run_is_transparent() {
  equal "$(printf 'in\377' | quietus run -- cat)" $'in\377'
  gives 42 quietus run -- sh -c 'exit 42'
  gives 143 quietus run -- sh -c 'kill -TERM $$'
  "$QUIETUS" run -- sh -c 'trap "exit 7" TERM; touch ready; while :; do sleep 0.1; done' &
  eventually test -e ready
  kill -TERM $!
  gives 7 wait $!
  quietus run -- sh -c '(sleep 1; touch survived) >/dev/null 2>&1 &'
  [[ ! -e survived ]] || fail "it waited for what was left"
  eventually test -e survived
  equal "$(printf text | quietus run -- "$builds/windows/bin/unruly.exe" echo)" text
}

test_run_ends_only_what_cannot_go_on() {
  local program=$builds/clang-dll/bin/held.exe
  gives 124 quietus run -- "$program" raw-_exit mutex stuck && shows 'mutex_destructor'
  gives 124 quietus run --timeout 4s -- "$held" raw-exit mutex stuck
  shows 'could still go on; leaving it' && shows 'reached its --timeout'
}

test_a_cmake_project_builds_alike_and_a_planted_hang_is_explained() {
  echo 'int main(void) { return 0; }' >main.c
  printf 'cmake_minimum_required(VERSION 3.21)\nproject(p C)\nadd_executable(a main.c)\nadd_executable(b main.c)\n' >CMakeLists.txt
  cat >linker.c <<'END'
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static void planted(void) { pthread_mutex_lock(&mutex); pthread_mutex_lock(&mutex); abort(); }
int main(int count, char **words) {
  if (strcmp(words[count - 1], "b")) execv(words[1], words + 1);
  return atexit(planted);
}
END
  cc -g linker.c -o linker
  cmake -G Ninja -B plain >/dev/null && ninja -C plain >/dev/null
  cmake -G Ninja -B wrapped "-DCMAKE_C_LINKER_LAUNCHER=$QUIETUS;run;--" >/dev/null
  gives 0 quietus run -- ninja -C wrapped
  cmp plain/b wrapped/b || fail "the outputs differ"
  cmake -G Ninja -B planted "-DCMAKE_C_LINKER_LAUNCHER=$PWD/linker" >/dev/null
  gives 1 quietus run -- ninja -C planted
  shows 'linker is stuck in exit handlers: planted \(linker.c:6\)'
}

test_stacks_leaves_the_process_as_it_was() {
  cp -r "$builds"/clang-dll/bin/. . && cp "$held" .
  for program in held held.exe; do
    "$QUIETUS" run --timeout 60s -- "$PWD/$program" raw-exit spin stuck >/dev/null 2>&1 &
    eventually is_running $program
    local pid
    pid=$(pgrep -n -f "^(Z:)?${PWD//\//.}.$program")
    eventually sh -c '"$0" stacks "$1" 2>&1 | grep -q "spin_destructor (hazard.c"' "$QUIETUS" "$pid"
    shows '^State:.[RS]' "/proc/$pid/status"
    kill $! && wait $!
    eventually is_gone $program
  done
  gives 2 quietus stacks 2147483000 && shows 'no such process'
}

test_help_has_examples_and_colour_needs_a_terminal() {
  for name in stress audit run stacks replay report; do gives 0 quietus $name --help && shows '^Examples'; done
  gives 0 quietus --manual && shows '^\.TH QUIETUS'
  TERM=xterm gives 0 script -qec "$QUIETUS stress -n 1 -- true" /dev/null && shows $'\033'
  TERM=xterm NO_COLOR=1 gives 0 script -qec "$QUIETUS stress -n 1 -- true" /dev/null && hides $'\033'
}

run_tests
