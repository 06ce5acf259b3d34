#!/usr/bin/env bash
# Builds the examples and saves three dumps of each, five seconds apart, in NAME/dumps/.
#
#     examples/capture.sh [NAME...]
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")"

scratch=$(mktemp -d)
pid=
trap '[[ -z $pid ]] || kill "$pid"; rm -rf "$scratch"' EXIT

capture() {
  local name=$1 line n
  go build -trimpath -o "$scratch/$name" "./$name"
  mkfifo "$scratch/$name.out"
  "$scratch/$name" -addr 127.0.0.1:0 >"$scratch/$name.out" &
  pid=$!
  if ! read -r -t 30 line <"$scratch/$name.out"; then
    echo "$name did not start" >&2
    exit 1
  fi

  mkdir -p "$name/dumps"
  for n in 1 2 3; do
    ((n == 1)) || sleep 5
    curl --fail --silent --show-error --noproxy '*' --max-time 30 \
      --output "$name/dumps/dump$n.txt" "${line#listening on }/debug/pprof/goroutine?debug=2"
    echo "$name/dumps/dump$n.txt: $(grep -c '^goroutine ' "$name/dumps/dump$n.txt") goroutines"
  done

  kill "$pid"
  wait "$pid" || true
  pid=
}

(($#)) || set -- hang leak healthy
for name in "$@"; do
  capture "${name%/}"
done
