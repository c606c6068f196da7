# shellcheck shell=bash disable=SC2154 # bench/run sets the variables
# The rows that time the command. Starting and stopping Wine counts for quietus; its peers find
# theirs running.

# timed DIVISOR COMMAND...: prints the microseconds that it took, divided.
timed() {
  local began=${EPOCHREALTIME/./}
  "${@:2}" >"$builds/bench-command.log" 2>&1 || die "${*:2} failed; see $builds/bench-command.log"
  echo $(((${EPOCHREALTIME/./} - began) / $1))
}

with_xargs() { seq "$cycles" | xargs -P "$1" -I{} "${@:2}"; }

# with_ctest COPIES COMMAND...: that many copies of the test share the cycles and run at once.
with_ctest() {
  local directory=$builds/bench-ctest copy
  mkdir -p "$directory"
  for ((copy = 0; copy < $1; copy++)); do
    echo "add_test(cycle$copy $(printf '[[%s]] ' "${@:2}"))"
  done >"$directory/CTestTestfile.cmake"
  ctest --test-dir "$directory" --quiet --parallel "$1" --repeat "until-fail:$((cycles / $1))"
}

# repeat_in_turns CASE CYCLES COMMAND...
repeat_in_turns() {
  local name=$1 cycles=$2 round jobs theirs=("${@:3}") fixed=()
  [[ $platform == linux ]] || theirs=("$wine" "${theirs[@]}") fixed=(setarch -R)
  export -f with_xargs with_ctest
  export cycles builds
  # shellcheck disable=SC2016 # the inner shell expands it
  local by=(timed "$cycles" "${fixed[@]}" bash -c '"$@"' -)
  for ((round = 0; round < (rounds + 1) / 2; round++)); do
    timed "$cycles" "$quietus" stress -q -n "$cycles" -- "${@:3}" | record "$name" us quietus
    "${by[@]}" with_ctest 1 "${theirs[@]}" | record "$name" us "ctest --repeat"
    "${by[@]}" with_ctest $((2 * $(nproc))) "${theirs[@]}" | record "$name" us "ctest, parallel copies"
    "${by[@]}" hyperfine -N --style none --runs "$cycles" "${theirs[*]@Q}" | record "$name" us hyperfine
    for jobs in 1 2 4; do
      "${by[@]}" with_xargs $((jobs * $(nproc))) "${theirs[@]}" | record "$name" us "xargs -P" "$jobs"
    done
  done
}

row_cycles() {
  if [[ $platform == wine ]]; then
    repeat_in_turns "trivial program" 1000 "$bin/trivial.exe"
  else
    repeat_in_turns "trivial program" 4000 "$bin/trivial"
    repeat_in_turns "clang -fsyntax-only" 200 clang-22 -fsyntax-only "$root/bench/trivial.c"
  fi
}

# xargs stops at a status of 255. It has the best rate of the three peers, and explains nothing.
until_a_timeout() {
  # shellcheck disable=SC2016 # sh expands it
  seq 100000 | setarch -R xargs -P $((2 * $(nproc))) -I{} sh -c 'timeout 5 "$@"; [ $? != 124 ] || exit 255' - "$@"
  ((PIPESTATUS[1] == 124))
}

until_explained() {
  "$quietus" stress -q -n 100000 --amplify --stop-at-first --failures "$builds/bench-failures" -- "$@" |
    grep -c mutex_destructor
  ((PIPESTATUS[1] == 0))
}

row_hang() {
  [[ $platform == wine ]] || return 0
  local round work
  for work in ${WORK_MS:-0}; do
    for ((round = 0; round < rounds; round++)); do
      timed 1000 until_explained "$bin/unlucky.exe" "$work" | record "$work ms of work" ms quietus
      timed 1000 until_a_timeout "$wine" "$bin/unlucky.exe" "$work" | record "$work ms of work" ms "xargs and timeout"
    done
  done
}
