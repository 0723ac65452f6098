#!/bin/sh
# Times the cpu kernels and MKL on ten tiled matrices, and writes the records as JSON Lines.
# usage: mkl.sh PLUGIN [OPTION...], where PLUGIN is examples/mkl_plugin.c, built
set -eu
program=${SPBENCH:-build/spbench}
plugin=${1:?name the MKL plug-in}
shift
export OMP_PROC_BIND="${OMP_PROC_BIND:-spread}"

while read -r matrix tile; do
    "$program" "ss:$matrix" --tile="$tile" --plugin="$plugin" --backend=cpu,mkl \
        --format=csr,tuned --output=json "$@"
done <<END
Grund/bayer10 421
Boeing/bcsstk38 112
Schenk_IBMNA/c-39 292
SNAP/ca-AstroPh 100
FIDAP/ex31 346
Andrianov/lp1 24
DIMACS10/luxembourg_osm 167
MathWorks/Muu 235
Rajat/rajat01 924
Cylshell/s1rmq4m1 142
END
