; A small grid with a halo in each step, whose field all ranks write to HDF5 files.
(set! geometry-lattice (make lattice (size 12 8 no-size)))
(set! geometry (list (make cylinder (center 1 0) (radius 2) (height infinity)
                           (material (make dielectric (epsilon 6))))))
(set! sources (list (make source (src (make continuous-src (frequency 0.4)))
                          (component Ez) (center -3 1))))
(set! pml-layers (list (make pml (thickness 1))))
(set! resolution 12)
(run-until 900 (at-every 6 output-efield-z))
