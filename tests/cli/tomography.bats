#!/usr/bin/env bats
# The generator of the tomography matrix.
load common

@test "the rays of the first view cover the image once" {
    needs python3 -c "import scipy"
    python3 -B "$BATS_TEST_DIRNAME/../../benchmarks/applications/tomography.py" m --shrink=512
    [[ $(records m/tomography.npz --backend=ref --x=ones --save-y=y.mtx | fields cols) == 2304 ]]
    # That view is nearly along the lines, so its 48 rays miss little of the 48 x 48 pixels.
    grep -v '^%' y.mtx | awk 'NR > 1 && NR <= 49 { area += $1 } END { exit !(area > 2280 && area < 2320) }'
}
