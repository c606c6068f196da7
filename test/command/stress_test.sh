#!/usr/bin/env bash
# shellcheck disable=SC2317,SC2016 # run_tests calls the functions; sh expands the quoted scripts
# shellcheck source=test/command/lib.sh
source "$(dirname "$0")/lib.sh"
programs=("$builds/linux/bin/unruly" "$builds/windows/bin/unruly.exe")

test_each_check_has_its_verdict() {
  echo right >reference
  verdict ok --expect-stdout $'a\n' --expect-file out=reference -- sh -c 'printf "a\r\n"; echo right >{scratch}/out'
  verdict wrong_code -- false
  verdict ok --expect-code 1 -- false
  verdict wrong_output --expect-stdout a -- echo b
  verdict wrong_output --expect-file out=reference -- true
  verdict wrong_output --expect-file out=reference -- sh -c 'echo wrong >"$QUIETUS_SCRATCH/out"'
  verdict wrong_output --expect-absent left -C '{scratch}' -- touch left
  verdict wrong_output --expect-absent '{scratch}/left' -- touch '{scratch}/left'
  verdict wrong_output --stderr-lacks 500000 -- sh -c 'seq 1000000 >&2'
  verdict crash --expect-code 139 -- sh -c 'kill -SEGV $$'
}

test_unruly_programs_get_the_right_verdict_and_leave_nothing() {
  for program in "${programs[@]}"; do
    cp "$program" .
    local copy=$PWD/${program##*/}
    verdict leaked_process -- "$copy" leave-child
    verdict ok --allow-process unruly -- "$copy" leave-child
    verdict hang --timeout 2s -- "$copy" leave-child-and-hang
    verdict ok --expect-stdout '' -- "$copy" echo
    verdict crash -- "$copy" overflow
    shows 'overflow_stack.*unruly.c:[0-9]+'
    verdict crash -- "$copy" fault
    shows 'at fault_in_worker \(unruly.c:[0-9]+\)'
    verdict crash -- "$copy" abort
    verdict ok -- "$copy" exit-slowly
    verdict hang --timeout 2s -- "$copy" hang-in-task
    shows "in task 'parse <input>'"
    verdict wrong_output --expect-stdout '' -- "$copy" flood 1
    hides $'\033'
    is_gone unruly || fail "a process is left"
  done
}

test_memory_grows_with_neither_output_nor_cycles() {
  (
    ulimit -v 600000
    verdict ok -- "${programs[0]}" flood 2000
    verdict hang --timeout 1s -- yes
  ) || exit
  local few many
  few=$(/usr/bin/time -f %M "$QUIETUS" stress -q -n 300 -- false 2>&1 >/dev/null | tail -n 1)
  many=$(/usr/bin/time -f %M "$QUIETUS" stress -q -n 9000 -- false 2>&1 >/dev/null | tail -n 1)
  ((many < few + 1024)) || fail "$few KB grew to $many KB"
}

test_the_tree_dies_with_the_harness() {
  for program in "${programs[@]}"; do
    cp "$program" .
    for signal in INT KILL; do
      TMPDIR=$PWD "$QUIETUS" stress --json results.json -- "$PWD/${program##*/}" leave-child-and-hang >out 2>&1 &
      eventually is_running unruly
      kill -$signal $!
      wait $! 2>/dev/null
      eventually is_gone unruly
      equal "$(jq .complete results.json)" false
    done
  done
}

test_limits_stop_the_run() {
  gives 1 quietus stress -n 100000 -j 1 --stop-at-first -- sh -c 'test {cycle} != 5'
  shows '4 ok, 1 wrong_code'
  gives 0 quietus stress -n 100000000 --time-limit 500ms -- true
  shows 'stopped after'
  gives 1 quietus stress -n 8 -- sh -c 'test {cycle} != 2 || exec sleep 1000'
  shows '7 ok, 1 hang'
}

test_what_cannot_run_is_named() {
  gives 2 quietus stress -- no-such-program && shows no-such-program
  gives 2 quietus stress --nope -- true && shows 'unknown option --nope'
  gives 2 quietus stress -n 0 -- true && shows '-n needs a whole number'
  gives 2 quietus stress --json missing/out.json -- true && shows missing/out.json
  echo '{"commands": [' >suite.json
  gives 2 quietus stress --suite suite.json && shows 'suite.json is malformed: line 2'
  QUIETUS_WINE=/nowhere gives 2 quietus stress -- "${programs[1]}" && shows 'Wine is missing'
  cp "$builds/clang-dll/bin"/{held.exe,hazard.dll,witness.dll} .
  gives 2 quietus stress -- ./held.exe && shows 'libwinpthread-1.dll, which hazard.dll needs, is missing'
  gives 0 quietus stress -n 1 --library-path "$builds/clang-dll/bin" -- ./held.exe terminate mutex stuck
  echo 'int absent(void) { return 0; }' | cc -shared -xc - -o libabsent.so
  echo 'int absent(void); int main(void) { return absent(); }' | cc -xc - -L. -labsent -o needy
  gives 2 quietus stress -- ./needy && shows 'it needs libabsent.so'
  echo 'void _start(void) {} int start(void) { return 0; }' >start.c
  clang-22 --target=aarch64-w64-mingw32 -fuse-ld=lld -nostdlib -Wl,-e,start start.c -o arm.exe
  gives 2 quietus stress -- ./arm.exe && shows 'wrong architecture: it is for ARM64'
  clang-22 --target=powerpc64-linux-gnu -fuse-ld=lld -nostdlib -static start.c -o power
  gives 2 quietus stress -- ./power && shows architecture
}

test_awkward_paths_and_a_suite_as_windows_saves_it() {
  mkdir 'dïr 名' && cp "${programs[@]}" 'dïr 名' && printf text >'dïr 名/in put'
  printf '\xef\xbb\xbf{"defaults": {"cycles": 2, "input": "in put", "expect-stdout": "text"},\r\n\r\n' >'dïr 名/s.json'
  printf '"commands": [{"command": ["./unruly", "echo"]}, {"command": ["unruly.exe", "echo"]}]}\r\n' >>'dïr 名/s.json'
  TMPDIR="$PWD/dïr 名" gives 0 quietus stress --suite 'dïr 名/s.json'
  shows '2 as expected'
}

test_the_native_windows_command_works_under_wine() {
  local native=$builds/windows/bin/quietus.exe
  gives 0 quietus run -- "$native" stress -n 4 --expect-stdout '' -- "${programs[1]}" echo
  shows '4 ok'
  gives 1 quietus run -- "$native" stress -n 2 --json raw.json -- "$builds/clang-dll/bin/held.exe" raw-_exit spin stuck
  shows '2 x exit_hang.*DLL detach of hazard.dll'
  gives 1 quietus report --symbols "$builds/clang-dll" raw.json
  shows 'spin_destructor \(hazard.c:[0-9]+\)'
  gives 1 quietus run -- "$native" audit -- "$builds/clang-dll/bin/rare.exe" mutex
  shows '\[lock\]'
}

test_a_sanitised_program_is_left_untraced() {
  echo 'int main(void) { return 0; }' | cc -fsanitize=address -xc - -o sanitised
  verdict ok -- ./sanitised
}

# Whatever a cycle does to its directory, the next finds an empty one that it can write in.
test_each_cycle_gets_a_clean_scratch_directory() {
  local check='cd "$QUIETUS_SCRATCH" && [ "$(stat -c %a .)$(ls -A)" = 755 ] || exit 1'
  umask 022
  for mess in true 'touch .left' 'chmod 500 .' 'rmdir "$PWD"' 'rmdir "$PWD" && ln -s /var/empty "$PWD"'; do
    gives 0 quietus stress -n 6 -j 1 -- sh -c "$check; $mess"
  done
  gives 0 quietus stress -n 6 -j 1 -- sh -c 'echo "$0" >>names' '{scratch}'
  equal "$(sort -u names | wc -l)" 6
}

test_the_trimmed_prefix_keeps_the_time_zone() {
  printf '#include <stdio.h>\n#include <windows.h>\nint main(void) { DYNAMIC_TIME_ZONE_INFORMATION zone;
    GetDynamicTimeZoneInformation(&zone); printf("%%ld %%ls, %%ls", zone.Bias, zone.TimeZoneKeyName, zone.StandardName); }' >zone.c
  gives 0 x86_64-w64-mingw32-gcc-posix zone.c -o zone.exe
  QUIETUS_CACHE=$PWD TZ=JST-9 gives 0 quietus stress -n 1 --expect-stdout '-540 Tokyo Standard Time, Tokyo Standard Time' -- ./zone.exe
  equal "$(grep -c 'Time Zones\\\\[^\\]*\]' wine/plain-JST*/system.reg)" 1
}

run_tests
