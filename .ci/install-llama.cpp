#!/usr/bin/env bash
# llama.cpp's processor build. The tests start its server on loopback and give it its model.
set -euo pipefail

version=9222
home="$HOME/.cache/es_psych_concepts-ci/llama.cpp"
[ -e "$home/installed-$version" ] && exit 0

micromamba create --yes --quiet --prefix "$home/env" --channel conda-forge "llama.cpp=$version=cpu*"
touch "$home/installed-$version"
