#include "records/cycle.h"

ENUM_SCHEMA(probe_mode, "off", "crashes", "audit", "amplify");

RECORD_SCHEMA(probe_target, FIELD("site", probe_target, uint32_t, site),
              FIELD("page_offset", probe_target, uint32_t, page_offset),
              FIELD("uses", probe_target, uint32_t, uses));

RECORD_SCHEMA(cycle_request, OPTIONAL_FIELD("program", cycle_request, string, program),
              OPTIONAL_FIELD("directory", cycle_request, string, directory),
              OPTIONAL_FIELD("input", cycle_request, string, input),
              LIST_FIELD("arguments", cycle_request, string, arguments),
              LIST_FIELD("library_path", cycle_request, string, library_path),
              LIST_FIELD("variables", cycle_request, string, variables),
              LIST_FIELD("sought_in_stdout", cycle_request, string, sought[STREAM_OUT]),
              LIST_FIELD("sought_in_stderr", cycle_request, string, sought[STREAM_ERROR]),
              LIST_FIELD("allowed", cycle_request, string, allowed),
              FIELD("limit_ms", cycle_request, int64_t, limit_ms),
              FIELD("limit_is_learnt", cycle_request, bool, limit_is_learnt),
              FIELD("first_look_ms", cycle_request, int64_t, first_look_ms),
              FIELD("probe", cycle_request, probe_mode, probe),
              OPTIONAL_FIELD("probe_library", cycle_request, string, probe_library),
              FIELD("seed", cycle_request, int64_t, seed),
              LIST_FIELD("targets", cycle_request, probe_target, targets),
              OPTIONAL_FIELD("dump", cycle_request, string, dump),
              FIELD("keep_going", cycle_request, bool, keep_going),
              FIELD("ignored_signals", cycle_request, uint64_t, ignored_signals),
              FIELD("blocked_signals", cycle_request, uint64_t, blocked_signals));

ENUM_SCHEMA(order_kind, "cycle", "wrap", "limit", "signal", "go_on", "stacks");

RECORD_SCHEMA(runner_order, FIELD("kind", runner_order, order_kind, kind),
              FIELD("number", runner_order, int64_t, number),
              FIELD("request", runner_order, cycle_request, request));

RECORD_SCHEMA(output_summary, FIELD("size", output_summary, uint64_t, size),
              FIELD("hash", output_summary, uint64_t, hash),
              LIST_FIELD("found", output_summary, bool, found),
              FIELD("excerpt", output_summary, buffer, excerpt));

ENUM_SCHEMA(cycle_ending, "exited", "not_started", "stuck", "timed_out", "doubtful");

RECORD_SCHEMA(cycle_record, FIELD("ending", cycle_record, cycle_ending, ending),
              OPTIONAL_FIELD("error", cycle_record, string, error),
              FIELD("spawn_retries", cycle_record, int64_t, spawn_retries),
              FIELD("time_us", cycle_record, int64_t, time_us),
              FIELD("code", cycle_record, int64_t, code),
              FIELD("signal", cycle_record, int64_t, signal),
              OPTIONAL_FIELD("crash", cycle_record, string, crash),
              FIELD("fault", cycle_record, bool, is_fault),
              FIELD("vanished", cycle_record, bool, has_vanished),
              FIELD("was_printing", cycle_record, bool, was_printing),
              FIELD("stdout", cycle_record, output_summary, outputs[STREAM_OUT]),
              FIELD("stderr", cycle_record, output_summary, outputs[STREAM_ERROR]),
              LIST_FIELD("leaked", cycle_record, string, leaked),
              LIST_FIELD("processes", cycle_record, process_state, processes),
              OPTIONAL_FIELD("dump_problem", cycle_record, string, dump_problem),
              BOXED_FIELD("audit", cycle_record, observations, audit));
