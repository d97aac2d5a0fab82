# shellcheck shell=bash
# shellcheck disable=SC2034,SC2154  # bench/applications sources this
title=NWChem built_for=MPICH packages=(nwchem-mpich) command=(nwchem.mpich ethene.nw) tolerance=1e-8
# With allocated windows, NWChem stops with an error under MPICH 4.0.2.
export ARMCI_USE_WIN_ALLOCATE=0
# MPICH 4.0.2 never gives up its core, which makes that layout too slow to wait for.
skipped_layout=crowded
answer() { awk '/CCSD total energy/ { print $NF }' log; }
