# The links as a suite, from $linkers, $work, $exe, $variants, $cycles and $amplify.

def strategies: "terminate", "exit_process", "_exit", "join";

def outcome($link):
  if $link == "limit" then { "expect-code": 1, "stderr-has": ["too many errors emitted"] }
  elif $link == "fatal" then { "expect-code": 1, "stderr-has": ["invalid sh_name"] }
  else { "expect-file": "out.exe=\($work)/\($link).expected", "stderr-lacks": ["falling back"] } end;

# The trace names the thread that exits, and the last call.
def evidence($variant; $is_good):
  (if $variant == "early" or ($variant == "join" and ($is_good | not)) then "terminate" else $variant end) as $asked
  | (if $exe == "" then { terminate: "_exit", join: "exit" }
     else { terminate: "TerminateProcess", exit_process: "ExitProcess", _exit: "_exit", join: "exit" } end)[$asked] as $call
  | "'\(if $is_good then "main" else "executor worker" end)', strategy \($asked),",
    # Of two workers that fail at once, the loser may hold a lock.
    if $is_good or $asked == "terminate" then "last call: \($call)(" else empty end;

{ format: 1,
  defaults: { timeout: "60s", env: "QUIETUS_TRACE=1", count: "fell back=falling back", amplify: $amplify },
  commands: [
    $variants[] as $variant | ($variant | ltrimstr("static_")) as $way | ("good", "thinlto", "limit", "fatal") as $link
    | outcome($link) + {
        name: "\($variant) \($link)", row: $link, column: $variant, directory: $work,
        # The default gets six times as many, and each link a quarter.
        cycles: ($cycles * (if $variant == "terminate" then 6 else 1 end) / 4 | ceil),
        command: ["\($linkers)/ld.lld-\($variant)\($exe)", "@\($link).rsp", "-o", "{scratch}/out.exe"] }
    | if has("expect-code") then .["expect-absent"] = "out.exe" else . end
    | .["stderr-lacks"] += ["PLEASE submit a bug report", "abandoned"]
    | if $way | IN(strategies, "early") then .["stderr-has"] += [evidence($way; has("expect-file"))] else . end ] }
