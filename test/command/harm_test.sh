#!/usr/bin/env bash
# The command does no harm.
# shellcheck disable=SC2317,SC2016 # run_tests calls the functions; sh expands the quoted scripts
# shellcheck source=test/command/lib.sh
source "$(dirname "$0")/lib.sh"
linux=$builds/linux/bin/teardown windows=$builds/windows/bin/teardown.exe

# is_left_to_finish PROGRAM CASE...: by run and by stress, all at once, since each takes three seconds.
is_left_to_finish() {
  local how mode pids=()
  for how in "${@:2}"; do
    for mode in run 'stress -n 1'; do
      # shellcheck disable=SC2086 # the mode is several words
      (mkdir "$how-$mode" && cd "$how-$mode" && gives 0 quietus $mode -- "$1" "$how" && hides 'stuck|hang') &
      pids+=($!)
    done
  done
  for pid in "${pids[@]}"; do wait "$pid" || exit; done
}

test_a_wait_that_a_signal_or_another_process_ends_is_no_hang() {
  is_left_to_finish "$linux" signalled-semaphore signalled-spin shared-spin polled-file
  gives 137 quietus run -- "$linux" lone-semaphore
  gives 137 quietus run -- "$linux" deadlock-with-handler
}

test_a_wait_that_a_windows_child_or_ctrl_c_ends_is_no_hang() {
  is_left_to_finish "$windows" inherited-event inherited-semaphore overlapped-read
  gives 124 quietus run -- "$windows" lone-event && shows 'cannot finish its exit'
  gives 124 quietus run --timeout 3s -- "$windows" interrupt-event && hides 'cannot finish its exit'
}

test_a_cycle_that_keeps_printing_outlasts_the_learnt_limit() {
  verdict ok -n 4 -j 1 -- "$linux" print-slowly '{cycle}'
}

test_run_delivers_each_signal_once() {
  for target in group process timeout; do
    rm -f ready
    if [[ $target == timeout ]]; then
      timeout 1 "$QUIETUS" run -- "$linux" count-signals >out
    else
      setsid "$QUIETUS" run -- "$linux" count-signals >out &
      eventually test -e ready
      if [[ $target == group ]]; then kill -TERM -- -$!; else kill -TERM $!; fi
      wait $!
    fi
    equal "$target $(cat out)" "$target 1"
  done
}

# signalled STATUS SIGNAL group|process COMMAND...: under run, once the command has made the file `ready`.
signalled() {
  rm -f ready
  env --default-signal setsid "$QUIETUS" run --json results.json -- "${@:4}" &
  eventually test -e ready
  if [[ $3 == group ]]; then kill "-$2" -- -$!; else kill "-$2" $!; fi
  gives "$1" wait $!
}

test_run_passes_on_every_signal() {
  for signal in ALRM ABRT WINCH RTMIN; do
    signalled 7 $signal process bash -c "trap 'exit 7' $signal; touch ready; while :; do sleep 0.1; done"
  done
  for target in group process; do
    signalled 42 INT $target "$windows" await-interrupt handled
    signalled 130 INT $target "$windows" await-interrupt unhandled
    gives 2 quietus report results.json
    signalled 131 QUIT $target "$windows" await-interrupt handled
  done
}

test_a_child_that_asks_to_leave_the_job_still_starts() {
  verdict ok -- "$windows" breakaway-child
}

test_run_passes_on_descriptors_and_ignored_signals() {
  equal "$(quietus run -- sh -c 'cat <&3; cat <&4' 3<<<a 4<<<b | xargs)" 'a b'
  gives 1 quietus run -- cat <&-
  "$QUIETUS" run --timeout 20s -- sh -c 'exec >&-; until test -e read; do sleep 0.1; done' | { cat && touch read; } || fail "no end of file"
  local show=(grep -E '^Sig(Ign|Blk)' /proc/self/status)
  equal "$(nohup "$QUIETUS" run -- "${show[@]}" 2>&1 </dev/null)" "$(nohup "${show[@]}" 2>&1 </dev/null)"
  equal "$(quietus run -- echo $'caf\xe9')" $'caf\xe9'
}

test_time_under_ctrl_z_is_not_counted() {
  setsid "$QUIETUS" run --timeout 2s -- sh -c 'touch ready; until test -e go; do sleep 0.1; done' &
  eventually test -e ready
  kill -STOP -- -$! && sleep 3 && kill -CONT -- -$!
  sleep 0.3 && touch go
  gives 0 wait $!
}

test_run_keeps_the_code_when_it_cannot_write_its_results() {
  gives 42 quietus run --json missing/results.json -- sh -c 'exit 42' && shows 'cannot write'
  gives 0 quietus run --json /dev/full -- true
}

test_keep_going_reports_no_success_with_bytes_unwritten() {
  for pending in stdout file; do
    gives 124 quietus run --keep-going -- "$windows" stick-in-detach $pending && shows 'not written'
  done
  gives 124 quietus run --keep-going -- "$windows" lone-event
  printf '%s\n' '#include <iostream>' '#include <windows.h>' 'int main() { std::ios::sync_with_stdio(false); std::cout << 1;' \
    'LoadLibraryA("teardown-library.dll"); }' | x86_64-w64-mingw32-g++-posix -xc++ - -o unsynced.exe
  gives 124 quietus run --keep-going --library-path "$windows" --library-path "$builds/gcc-msvcrt-dll/bin" -- ./unsynced.exe
  gives 0 quietus run --keep-going -- "$windows" stick-in-detach nothing && shows '^kept' && shows 'saved in'
  equal "$(cat written)" kept
}

test_a_saved_failure_is_its_owners_alone() {
  umask 022
  gives 1 quietus stress -n 1 -- false
  equal "$(stat -c %a quietus-failures/*)" 700
}

run_tests
