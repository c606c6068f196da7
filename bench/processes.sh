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

# `plain` is the same build with no Quietus, which leaves as stock LLD does.
row_lld() (
  local system=${platform/wine/windows} linker entries=() name
  linker=$("$root/ci/build-lld" "$system")/ld.lld
  # Read each afresh: a file that is cached in small pages costs a fifth of a small link more.
  for name in "$linker"-{terminate,plain,early,off}"$exe"; do
    [[ -e $name ]] && sync "$name" && dd if="$name" iflag=nocache count=0 status=none && cat "$name" >/dev/null
  done
  mkdir -p "$builds/bench-links" && cd "$builds/bench-links" || exit
  make_links "$system"
  # time_link CASE ROUNDS RESPONSE_FILE NAME:VARIANT...
  time_link() {
    for name in "${@:4}"; do entries+=("${name%:*}" "$linker-${name#*:}$exe" "@$3" -o out.exe \;); done
    on_platform launch whole "$2" "${entries[@]}" | record "$1" us
    entries=()
  }
  if [[ $platform == wine ]]; then
    time_link "small link" $((rounds * 20)) good.rsp quietus:terminate "no Quietus:plain" "orderly:off"
    return
  fi
  local all=(quietus:terminate "no Quietus:plain" "early release:early" orderly:off)
  time_link "small link" $((rounds * 100)) good.rsp "${all[@]}"
  printf '%s\n' -shared -z notext --allow-multiple-definition --whole-archive \
    "$(llvm-config-22 --libdir)"/libLLVM*{CodeGen,Core,Analysis,Opts}.a >large.rsp
  time_link "large link" $((rounds * 4)) large.rsp "${all[@]}"
)
