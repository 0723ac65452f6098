#!/usr/bin/env bash
# Usage: tests/install/run.sh archive|git command|python...
# Installs what is committed, as a user would, deletes the sources, and uses what was installed.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unset SPBENCH SPBENCH_LIBRARY PYTHONPATH BUILD
cd "$work"

origin=$1
if [[ $origin == archive ]]; then
    make -C "$checkout" dist BUILD="$work/dist"
    requirement=$(echo dist/spbench-*.tar.gz)
else
    git clone --quiet "file://$checkout" repository
    requirement=git+file://$work/repository
fi

install_command() {
    mkdir source
    if [[ $origin == archive ]]; then
        tar -xf "$requirement" -C source --strip-components=1
    else
        git clone --quiet "${requirement#git+}" source
    fi
    make -C source install PREFIX="$work/prefix" DESTDIR="$work/a stage"
    [[ ! -e prefix ]]
    cp -a "a stage$work/prefix" prefix
    make -C source uninstall PREFIX="$work/prefix" DESTDIR="$work/a stage"
    [[ -z $(find "a stage" ! -type d) ]]
    rm -rf source
}

use_command() {
    local example=prefix/share/spbench/matrices/example.mtx
    prefix/bin/spbench "$example" --format=bsr --block=8 --loops=100
    prefix/bin/spbench-sweep --results=results.jsonl "$example" -- --loops=3
    prefix/bin/spbench-report results.jsonl --out=report.html
    prefix/bin/spbench-fetch --dry-run prefix/share/spbench/matrices/williams.set | grep pwtk
    prefix/bin/spbench-regress --help | grep baseline
    prefix/bin/spbench-accept --help | grep baseline
}

use_library() {
    export PKG_CONFIG_PATH=$work/prefix/lib/pkgconfig
    cp -r prefix/share/spbench/examples .
    make -C examples
    examples/cg
    local flags
    read -ra flags < <(pkg-config --cflags --libs --static spbench)
    cc examples/cg.c -o static-cg "${flags[@]/#-lspbench/-l:libspbench.a}"
    ./static-cg --format=csr
    if [[ -e examples/warp_plugin.so ]]; then
        prefix/bin/spbench list --plugin=examples/warp_plugin.so | grep ^warp
    fi
    if [[ -n ${MKLROOT:-} ]]; then
        prefix/bin/spbench gen:grid,n=20x20x20 --plugin=examples/mkl_plugin.so --backend=mkl --beta=2
    fi
}

use_python() {
    python3 -m venv environment
    environment/bin/pip install --quiet --no-cache-dir "$requirement"
    environment/bin/python - <<'END'
import pathlib, numpy, spbench
assert pathlib.Path(spbench.__file__).with_name("py.typed").exists()
assert list(spbench.plan(numpy.array([[1, 2], [0, 3]])) @ [1, 1]) == [3, 3]
assert {record["status"] for record in spbench.run("gen:dense,n=30", loops=3)} == {"ok"}
print("spbench", spbench.__version__, "works in Python")
END
}

for part in "${@:2}"; do
    if [[ $part == command ]]; then
        install_command
        use_command
        use_library
    else
        use_python
    fi
    echo "ok $part from $origin"
done
