#include "records/failure.h"

RECORD_SCHEMA(response_file, FIELD("word", response_file, int64_t, word),
              FIELD("name", response_file, string, name));

RECORD_SCHEMA(failure_versions, FIELD("quietus", failure_versions, string, release),
              FIELD("system", failure_versions, string, system),
              OPTIONAL_FIELD("program", failure_versions, string, program),
              OPTIONAL_FIELD("build_id", failure_versions, string, build_id),
              OPTIONAL_FIELD("wine", failure_versions, string, wine));

RECORD_SCHEMA(failure_manifest, FIELD("format", failure_manifest, int64_t, format),
              FIELD("cycle", failure_manifest, int64_t, cycle),
              TABLE_FIELD("response_files", failure_manifest, response_file, response_files),
              FIELD("versions", failure_manifest, failure_versions, versions),
              OPTIONAL_LIST("targets", failure_manifest, probe_target, targets));
