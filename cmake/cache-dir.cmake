# Where ci/setup keeps toolchains and libraries. ci/lib/common.sh follows the same rule.
if(DEFINED ENV{QUIETUS_CACHE})
  set(quietus_cache "$ENV{QUIETUS_CACHE}")
elseif(DEFINED ENV{XDG_CACHE_HOME})
  set(quietus_cache "$ENV{XDG_CACHE_HOME}/quietus")
else()
  set(quietus_cache "$ENV{HOME}/.cache/quietus")
endif()
