#!/usr/bin/env bats
# docs/jobs/solver.md, run as it is written.
load common

@test "the solver page leads from an exported matrix to the right temperatures" {
    [[ -z $SPBENCH_SANITIZED ]] || skip "Python cannot load a library built with ASan"
    needs python3 -c "import scipy"
    export SPBENCH_LIBRARY=$SPBENCH_TESTS/../libspbench.so PYTHONPATH=$BATS_TEST_DIRNAME/../../python
    as_in_checkout

    page_code solver.md python 1 | python3 -B
    # Only the number of timed products differs from the page.
    run -0 bash -e <(page_code solver.md sh | sed 's|^build/spbench heat.npz|& --loops=3 --warmup=0|')
    [[ $output == *"Try next"*"rcm order"*"To run it again"*"storage err"*"multicolor order"* ]]
    python3 -B <(page_code solver.md python 2 && echo "plain = temperature.copy(); assert spbench.plan(stiffness, **plan.method).method == plan.method" && page_code solver.md python 3 && cat) <<'END'
unordered, expected = sp.load_npz("heat.npz"), start
for dt in (0.5, 1, 2, 4):
    expected, _ = cg(sp.identity(len(start)) + dt * unordered, expected)
np.testing.assert_allclose([plain, temperature], [expected, expected], atol=1e-3)
END
}
