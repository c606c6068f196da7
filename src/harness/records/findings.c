#include "records/findings.h"

#include "records/cycle.h"

ENUM_SCHEMA(finding_kind, "wait", "lock", "loader", "blocked", "destroyed", "heap", "race",
            "unwritten");
ENUM_SCHEMA(finding_level, "finding", "note", "suppressed");

RECORD_SCHEMA(other_side, FIELD("id", other_side, uint32_t, id),
              FIELD("standing", other_side, string, standing),
              LIST_FIELD("frames", other_side, stack_frame, frames));

RECORD_SCHEMA(audit_finding, FIELD("kind", audit_finding, finding_kind, kind),
              FIELD("level", audit_finding, finding_level, level),
              FIELD("process", audit_finding, string, process),
              FIELD("title", audit_finding, string, title),
              FIELD("effect", audit_finding, string, effect),
              FIELD("fix", audit_finding, string, fix), FIELD("rank", audit_finding, int64_t, rank),
              FIELD("count", audit_finding, int64_t, count),
              LIST_FIELD("frames", audit_finding, stack_frame, frames),
              BOXED_FIELD("other", audit_finding, other_side, other),
              OPTIONAL_LIST("targets", audit_finding, probe_target, targets));

RECORD_SCHEMA(audit_report, LIST_FIELD("findings", audit_report, audit_finding, findings),
              LIST_FIELD("processes", audit_report, process_state, processes),
              FIELD("watched", audit_report, int64_t, watched),
              FIELD("code", audit_report, int64_t, code),
              FIELD("overflowed", audit_report, bool, has_overflowed),
              LIST_FIELD("unwatched", audit_report, string, unwatched));

RECORD_SCHEMA(suppression, FIELD("any_kind", suppression, bool, is_for_any_kind),
              FIELD("kind", suppression, finding_kind, kind),
              FIELD("pattern", suppression, string, pattern));

int64_t count_findings(const audit_report *audit) {
  int64_t count = 0;
  if (audit)
    FOR_EACH (const audit_finding, finding, audit->findings)
      count += finding->level == LEVEL_FINDING;
  return count;
}
