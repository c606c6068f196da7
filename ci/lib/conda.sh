# shellcheck shell=bash disable=SC2154 # common.sh sets cache
# Packages from conda-forge, for what Debian lacks.

# conda_create NAME PLATFORM PACKAGE...: unpacks the packages in $cache/NAME.
conda_create() {
  local prefix=$cache/$1 platform=$2
  shift 2
  command -v micromamba >/dev/null || die "micromamba is not on PATH; $* comes from conda-forge"
  rm -rf "$prefix"
  micromamba create --yes --root-prefix "$cache/conda" --prefix "$prefix" --platform "$platform" \
    --override-channels --channel conda-forge "$@"
}
