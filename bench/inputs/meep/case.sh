# shellcheck shell=bash
# shellcheck disable=SC2034,SC2154  # bench/applications sources this
title=Meep packages=(meep-openmpi hdf5-tools) command=(meep cavity.ctl) tolerance=1e-5

# The last field, as it was written.
answer() {
  local files=(cavity-ez-*.h5)
  h5dump -y -m %.9g -d ez "${files[-1]}" |
    awk '/^ *-?[0-9]/ { sum += $1 * $1 } END { if (sum > 0) printf "%.9g\n", sum }'
}
