# shellcheck shell=bash
# shellcheck disable=SC2034,SC2154  # bench/applications sources this
title=LAMMPS packages=(lammps) command=(lmp -in plasma.lmp -log none) tolerance=1e-6
answer() { awk '$1 == "energy" { print $2 }' log; }
