# shellcheck shell=bash
# shellcheck disable=SC2034,SC2154  # bench/applications sources this
title=GROMACS packages=(gromacs) tolerance=1e-3
command=(gmx_mpi -quiet mdrun -ntomp 1 -pin off -notunepme -dlb no -npme 0 -noconfout)

# Ions on a rock-salt lattice, with the cations first.
prepare() {
  awk 'BEGIN {
    print "ions"; print 1000
    for (kind = 0; kind < 2; ++kind) for (site = 0; site < 1000; ++site) {
      x = site % 10; y = int(site / 10) % 10; z = int(site / 100)
      if ((x + y + z) % 2 != kind) continue
      name = kind ? "AN" : "CAT"; ++count
      printf "%5d%-5s%5s%5d%8.3f%8.3f%8.3f\n", count, name, name, count, 0.4 * x, 0.4 * y, 0.4 * z
    }
    print "4 4 4" }' >conf.gro
  gmx -quiet grompp -maxwarn 1
}
answer() { echo Total-Energy | gmx -quiet energy >/dev/null 2>&1 && awk 'END { print $2 }' energy.xvg; }
