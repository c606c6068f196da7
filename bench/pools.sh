# shellcheck shell=bash disable=SC2154 # bench/run sets the variables
# The rows that time a pool. Each sample is a process of its own, so that no peer's idle spinning
# is charged to another.

# in_turns CASE THREADS KIND COUNT POOL[:VARIANT[:NAME]]...
in_turns() {
  local name=$1 threads=$2 kind=$3 count=$4 round entry pool variant title
  for ((round = 0; round < rounds; round++)); do
    for entry in "${@:5}"; do
      IFS=: read -r pool variant title <<<"$entry"
      [[ -e $bin/pool-$pool$exe ]] || continue
      # oneTBB takes seconds to get that many threads going, each time.
      on_platform "pool-$pool" "$threads" "${variant:-0}" "$kind" "$([[ $pool$threads$kind == tbb64stop ]] && echo 2 || echo "$count")" |
        record "$name" us "${title:-$pool}" "${variant:-0}"
    done
  done
}

row_stop() {
  local threads count
  for threads in 2 8 64; do
    # A round waits until every thread has had a processor.
    count=$((threads == 2 ? 400 : threads == 8 ? 60 : 20))
    OMP_CANCELLATION=true in_turns "$threads threads" "$threads" stop "$count" quietus \
      'tbb:0:tbb cancel and finalize' 'tbb:1:tbb cancel' openmp 'join:0:flag and join'
  done
}

row_loops() {
  local pools=(quietus llvm tbb:{0,1,2} openmp:{0,1} pthreadpool:{0,1,2}) count shape
  # The first of each takes a little over 50 us.
  for count in 131072 1048576; do
    for shape in even nested; do
      in_turns "$count $shape" "$(nproc)" "$shape" "$count" "${pools[@]}"
    done
    in_turns "$count oversubscribed" $((4 * $(nproc))) even "$count" "${pools[@]}"
  done
  for count in 16384 1048576; do
    in_turns "$count skewed" "$(nproc)" skewed "$count" "${pools[@]}"
  done
  for count in 16384 262144; do
    in_turns "$count link-shaped" "$(nproc)" link "$count" "${pools[@]}"
  done
}

row_tasks() {
  local count
  for count in 1000 1000000; do
    in_turns "$count tasks" "$(nproc)" tasks "$count" quietus tbb llvm win32
  done
}

row_safe_point() { on_platform safe-point | record "one turn" ns; }
