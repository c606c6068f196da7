# shellcheck shell=bash disable=SC2154 # bench/run sets the variables
# The rows that time a process's end.

row_process() {
  (cd "$bin" && on_platform launch whole $((rounds * (${#exe} ? 60 : 600))) quietus "./idle$exe" default \; \
    "bare exit" "./idle$exe" raw-TerminateProcess \; "bare exit, no library" "./idle-without$exe" \;) |
    record "idle pool" us
}

row_heap() {
  [[ $platform == linux ]] || return 0
  local size heap=$bin/heap
  for size in 32 1024; do
    on_platform launch leaving $((rounds * (size > 100 ? 2 : 10))) quietus "$heap" $size default \; \
      _exit "$heap" $size raw-_exit \; teardown "$heap" $size teardown \; | record "$size MB" us
    on_platform launch leaving $((rounds * (size > 100 ? 3 : 20))) quietus "$heap" $size early-release \; \
      _exit "$heap" $size raw-_exit \; "fork at start" "$heap" $size fork-at-start \; |
      record "$size MB, early release" us
  done
}
