#!/usr/bin/env bash
# Runs a command beside a tmpfs of 1 MiB and a read-only one, in a mount namespace of its own.
set -euo pipefail

if [[ -z ${SMALL_DISKS-} ]]; then
  unshare --map-root-user --mount true || exit 77
  SMALL_DISKS=$(mktemp -d)
  export SMALL_DISKS
  trap 'rm -r "$SMALL_DISKS"' EXIT
  unshare --map-root-user --mount "$0" "$@"
  exit
fi

mkdir "$SMALL_DISKS"/{small,read_only}
mount -t tmpfs -o size=1m none "$SMALL_DISKS/small"
mount -t tmpfs -o ro none "$SMALL_DISKS/read_only"
exec "$@"
