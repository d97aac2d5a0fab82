# shellcheck shell=bash
# shellcheck disable=SC2034,SC2154  # bench/applications sources this
title=OpenFOAM packages=(openfoam) command=(icoFoam -parallel) tolerance=1e-5
export WM_PROJECT_DIR=/usr/share/openfoam

# Flow in a small box under a moving lid. Each iteration of the solver has a halo and three sums.
prepare() {
  mkdir 0 constant system
  write system/blockMeshDict dictionary '
    vertices ((0 0 0) (2 0 0) (2 1 0) (0 1 0) (0 0 1) (2 0 1) (2 1 1) (0 1 1));
    blocks (hex (0 1 2 3 4 5 6 7) (64 32 1) simpleGrading (1 1 1));
    boundary (lid { type wall; faces ((3 7 6 2)); }
              rim { type wall; faces ((0 4 7 3) (2 6 5 1) (1 5 4 0)); });
    defaultPatch { name flat; type empty; }'
  write system/decomposeParDict dictionary "
    numberOfSubdomains $ranks; method simple; coeffs { n ($ranks 1 1); }"
  write system/controlDict dictionary '
    startFrom startTime; startTime 0; stopAt endTime; endTime 6; deltaT 0.01;
    writeControl timeStep; writeInterval 600; runTimeModifiable false;'
  write system/fvSchemes dictionary '
    ddtSchemes { default Euler; } gradSchemes { default Gauss linear; }
    divSchemes { default Gauss linear; } laplacianSchemes { default Gauss linear orthogonal; }
    interpolationSchemes { default linear; } snGradSchemes { default orthogonal; }'
  write system/fvSolution dictionary '
    solvers { "p.*" { solver PCG; preconditioner DIC; tolerance 1e-8; }
              U { solver smoothSolver; smoother symGaussSeidel; tolerance 1e-8; } }
    PISO { nCorrectors 2; pRefCell 0; pRefValue 0; }'
  write constant/transportProperties dictionary 'nu 0.005;'
  write 0/U volVectorField '
    dimensions [0 1 -1 0 0 0 0]; internalField uniform (0 0 0);
    boundaryField { lid { type fixedValue; value uniform (1 0 0); } rim { type noSlip; }
                    flat { type empty; } }'
  write 0/p volScalarField '
    dimensions [0 2 -2 0 0 0 0]; internalField uniform 0;
    boundaryField { "lid|rim" { type zeroGradient; } flat { type empty; } }'
  blockMesh && decomposePar
}

# write PATH CLASS TEXT
write() { echo "FoamFile { version 2.0; format ascii; class $2; object ${1#*/}; } $3" >"$1"; }
answer() { awk '/^Courant Number/ { mean = $4 } END { print mean }' log; }
