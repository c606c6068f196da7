# From lines of row, case, unit, peer, variant and time, a table with each peer's best variant.

def quantile($q): .[(length - 1) * $q | round];
def figure: if . >= 100 then round else (2 - (log10 | floor)) as $places | . * pow(10; $places) | round / pow(10; $places) end | tostring;
def pad($width): . + " " * ([$width - length, 1] | max);
def in_order(key): to_entries | group_by(.value | key) | sort_by(.[0].key) | map(map(.value));

[inputs | split("\t") | {row: .[0], case: .[1], unit: .[2], peer: .[3], variant: .[4], time: (.[5] | tonumber)}]
| in_order([.row, .case])[]
| .[0] as $first
| in_order(.peer)
| map({peer: .[0].peer, times: (group_by(.variant) | map(map(.time) | sort) | min_by(quantile(0.5)))})
| (map(select(.peer == "quietus"))[0].times) as $ours
| "\n\($first.row): \($first.case) (\($first.unit); median, 10th to 90th percentile, times as long as quietus)",
  (.[] | .times as $times
   | def ratio($q): ($times | quantile($q)) / ($ours | quantile($q)) | figure;
     "  " + (.peer | pad(26)) + ($times | quantile(0.5) | figure | pad(10))
     + ("\($times | quantile(0.1) | figure) to \($times | quantile(0.9) | figure)" | pad(22))
     + ("x" + ratio(0.5) | pad(9))
     + if $first.row == "stop" then "99th: \($times | quantile(0.99) | figure), x\(ratio(0.99))" else "" end)
