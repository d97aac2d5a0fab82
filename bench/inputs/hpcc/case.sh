# shellcheck shell=bash
# shellcheck disable=SC2034,SC2154  # bench/applications sources this
title=HPCC packages=(hpcc) command=(hpcc)

prepare() { sed -i "s/^RANKS/$ranks/" hpccinf.txt; }
# It checks itself.
answer() { ! grep -q FAILED hpccoutf.txt && sed -n 's/^Success=\(1\)$/\1/p' hpccoutf.txt; }
