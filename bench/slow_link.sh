# shellcheck shell=bash
# Sourced by a benchmark, which it starts again in a network namespace of its own whose loopback
# carries RATE (1gbit unless set). Nodes that WEFT_NODES makes then share that one link, both ways.
# It needs unshare, ip and tc, and root or user namespaces. BUILD names the build tree.
# A benchmark that runs another target than collective_time names it in `program`.
set -euo pipefail

if [[ -z ${ON_SLOW_LINK:-} ]]; then
  ON_SLOW_LINK=1 exec unshare --map-root-user --net "$0" "$@"
fi
rate=${RATE:-1gbit}
# The bucket must hold a packet, and lets that much pass at once, so both are small.
ip link set lo up mtu 9000
tc qdisc add dev lo root tbf rate "$rate" burst 20kb limit 32mb

build=${BUILD:-$(dirname "$0")/../build}
weft=$build/bin/weft
cmake --build "$build" --target weft_command "${program:-collective_time}" >&2

# measure RANKS COLLECTIVE BYTES prints microseconds.
measure() { "$weft" run -n "$1" "$build/bench/collective_time" "$2" "$3"; }
