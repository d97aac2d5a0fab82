# shellcheck shell=bash
# shellcheck disable=SC2034,SC2154  # bench/applications sources this
title=BAGEL built_for=MPICH packages=(bagel) command=(BAGEL ethene.json) tolerance=1e-8
export BAGEL_NUM_THREADS=1
answer() { awk '/MP2 total energy/ { print $NF }' log; }
