# The matrix as a suite, from $configurations, $builds, $scale and $amplify.

def ours: "terminate", "exit_process", "_exit", "join";
def windows: startswith("linux") | not;
def controls($windows):
  "raw-exit", "raw-_exit", if $windows then "raw-ExitProcess", "raw-TerminateProcess" else empty end;
def scaled: . * $scale | ceil;

# The evidence that a way out was really taken. The destructors testify for themselves, and the
# library's also says whether the C runtime made the call. $outcome is "whole", or "late" for a
# fall-back after the program's destructors, or "early" for one before them.
def evidence($windows; $way; $outcome):
  (if $way == "join" or $windows then $way else "terminate" end) as $asked
  | (if $outcome == "whole" then $asked else "terminate" end) as $taken
  | { terminate: (if $windows then "TerminateProcess" else "_exit" end),
      exit_process: "ExitProcess", _exit: "_exit", join: "exit" }[$taken] as $call
  | [ ["last call: \($call)(", true],
      ["falling back", $asked != $taken],
      ["program destructor ran", $asked == "join" and $outcome != "early"],
      ["library destructor ran directly", $taken == "exit_process"],
      ["library destructor ran through", $taken == "_exit" or $taken == "join"] ]
  | { "stderr-has": map(select(.[1])[0]), "stderr-lacks": map(select(.[1] | not)[0]) };

# What each control does to a hazard whose holder never stops.
def control_verdict($configuration; $way; $hazard):
  if $configuration | windows | not then
    if $way == "raw-_exit" then "wrong_output" else "exit_hang" end
  elif $way == "raw-TerminateProcess" then "wrong_output"
  elif $hazard | IN("srw", "mutex", "spin", "event", "condition") then "exit_hang"
  # There the DLL locks its own C runtime's heap, which the executable does not use.
  elif $hazard == "heap" and $configuration == "mixed-runtimes" then "ok"
  elif $hazard == "heap" and $way == "raw-exit" then "exit_hang"
  # Microsoft's _exit allocates before it calls ExitProcess.
  elif $hazard == "heap" and $way == "raw-_exit" and $configuration == "clang-microsoft-ucrt" then "exit_hang"
  else "ok" end;

def cells($configuration):
  ($configuration | windows) as $windows
  | "\($builds)/\($configuration)" as $build
  | def cell($scenario; $way; $cycles; $program; $arguments):
      { name: "\($configuration) \($scenario) \($way)", row: $configuration, column: $way,
        cycles: ($cycles | scaled),
        command: (["\($build)/bin/\($program)\(if $windows then ".exe" else "" end)", $way] + $arguments) };
    def guarded($way; $outcome):
      # The probe cannot be loaded into a static program.
      . + { "expect-stdout": "hello", amplify: ($amplify and $configuration != "linux-static") }
      + evidence($windows; $way; $outcome)
      # Linked statically, the library's destructor is one of the program's.
      | if $configuration == "linux-static" and $way == "join" then
          .["stderr-lacks"] -= ["library destructor ran through"] else . end;
    def link($mode; $way; $cycles):
      cell("link-\($mode)"; $way; $cycles; "link"; [$mode, "\($build)/inputs", "{scratch}/out"]);
    def linked: . + { "expect-file": "out=\($build)/inputs/expected" };
    def hazards:
      if $windows then "srw", "section", "mutex", "spin", "event", "condition", "join", "heap", "stdio"
      elif $configuration == "linux-shared" then "mutex", "rwlock", "spin", "semaphore", "condition", "stdio"
      else empty end;
    # Two C runtimes flush in the order that they detach in.
    def greeted: . + { "stdout-has": ["hel", "lo"] };

    ( ours as $way
      | (link("main"; $way; 240) | guarded($way; "whole") | linked),
        (link("worker"; $way; 200) | guarded($way; "whole")
         | . + { "expect-code": 3,
                 "expect-stdout": (if $configuration == "mixed-runtimes" then "hel too many errorslo"
                                   else "hello too many errors" end) }),
        # Whichever thread loses the election may hold a lock.
        (link("both"; $way; 120) | guarded($way; "late") | linked | . + { "expect-code": 3 }
         | (.["stderr-has"], .["stderr-lacks"]) -= ["program destructor ran"]),
        (cell("churn"; $way; 46; "churn"; []) | guarded($way; "whole")),
        ( hazards as $hazard
          | (cell("\($hazard)-stuck"; $way; 6; "held"; [$hazard, "stuck"]) | guarded($way; "late")),
            (cell("\($hazard)-cooperative"; $way; 10; "held"; [$hazard, "cooperative"])
             | guarded($way; "whole")) ),
        # The exception in promise 1: a DLL destructor that waits for an answer from a parked thread.
        if $windows then
          cell("answer"; $way; 1; "held"; ["answer", "cooperative"])
          | .row = "* waits for an answer"
          | if $way == "terminate" then guarded($way; "whole") else .["expect-verdict"] = "exit_hang" end
        else empty end ),
    ( controls($windows) as $way
      | (if $way == "raw-TerminateProcess" or ($way == "raw-_exit" and ($windows | not))
         then "wrong_output" else "ok" end) as $plain
      # The next two depend on the schedule, so a hang is allowed but not required.
      | (link("main"; $way; 4) | greeted | linked | .["expect-verdict"] = [$plain, "exit_hang"]),
        (cell("churn"; $way; 12; "churn"; []) | greeted | .["expect-verdict"] = [$plain, "exit_hang"]),
        ( hazards as $hazard
          | cell("\($hazard)-stuck"; $way; 1; "held"; [$hazard, "stuck"]) | greeted
          | .timeout = "10s" | .["expect-verdict"] = control_verdict($configuration; $way; $hazard) ) );

{ format: 1,
  defaults: { timeout: "30s", env: "QUIETUS_TRACE=1", count: "fell back=falling back" },
  commands: [$configurations[] | cells(.)] }
