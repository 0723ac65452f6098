#!/usr/bin/env bats
# Each file format through the commands, and folders and archives as people have them.
# shellcheck disable=SC2154  # common.bash sets $data
load common

against_scipy() {
    needs python3 -c 'import scipy'
    cd "$BATS_TEST_DIRNAME/../scipy" && python3 -B -m unittest "$1"
}

is_four() {
    "$SPBENCH" convert "$@" - | cmp - <("$SPBENCH" convert "$data/four.mtx" -)
}

swept() {
    "$SPBENCH" sweep --results=out "$@" --backend=ref --loops=1 --warmup=0
}

@test ".npz files go to and from SciPy" {
    against_scipy test_npz
}

@test "MATLAB files from SciPy are read" {
    against_scipy test_mat
}

@test "PETSc files go to and from NumPy" {
    against_scipy test_petsc
}

@test "Harwell-Boeing from SciPy, and zip archives, are read" {
    against_scipy test_text
}

@test "the signature decides, else the ending in any case, and --from overrides both" {
    for ending in npz petsc rua zip; do
        cp "$data/formats/four.$ending" misnamed.graph
        is_four misnamed.graph
    done
    gzip -c "$data/formats/four.edges" >FOUR.EDGES.GZ
    is_four FOUR.EDGES.GZ
    cp "$data/formats/four.edges" four.graph
    run -2 "$SPBENCH" info four.graph
    is_four four.graph --from=edges
}

@test "a Matrix Market file without its banner is no edge list, whatever it is called" {
    for name in a.mtx a.txt a.edges; do
        grep -v '^%' "$data/four.mtx" >$name
        run -2 "$SPBENCH" info $name
        [[ $output == *banner* ]]
    done
}

@test "the heading, info and the record say what was assumed" {
    printf '1 2\n2 3\n' >a.txt
    for command in --loops=1 info; do
        run -0 "$SPBENCH" $command a.txt --from=edges --base=1 --undirected
        [[ $output == *Assumed*"vertices count from 1; edges are undirected"* ]]
    done
    [[ $(records a.txt --from=edges | fields reader rows nnz) == edges/4/2 ]]
}

@test "B and x can be in any format" {
    "$SPBENCH" convert "$data/four_x.mtx" x.npz
    records "$data/formats/four.petsc" --x=x.npz --save-y=y.mtx
    records "$data/four.mtx" --x="$data/four_x.mtx" --save-y=expected.mtx
    cmp y.mtx expected.mtx
    [[ $(records "$data/four.mtx" --op=spgemm --b="$data/formats/four.smtx" | fields status) == ok ]]
}

@test "convert writes what the name asks for, or refuses before it reads" {
    for name in a.npz a.petsc a.PETSC.gz a.mm a.txt; do
        "$SPBENCH" convert "$data/four.mtx" $name
        is_four $name
    done
    [[ $(head -c 2 a.npz) == PK && $(head -c 2 a.txt) == %% && $(wc -c <a.petsc) == 140 ]]
    for name in b.mat b.RB b.rua.gz b.graph b.smtx b.edges b.zip; do
        run -2 "$SPBENCH" convert absent.mtx $name
        [[ $output == *"only .mtx, .npz, .petsc"* && ! -e $name ]]
    done
}

@test "a tar gives its one matrix, whatever it is called" {
    mkdir cells
    seq 9 | gzip | tee cells/barcodes.tsv.gz >cells/features.tsv.gz
    gzip -c "$data/four.mtx" >cells/matrix.mtx.gz
    tar -czf 10x.tar.gz cells
    is_four 10x.tar.gz
    is_four - < <(cat 10x.tar.gz)
    truncate -s -2 cells/matrix.mtx.gz
    tar -cf short.tar cells
    run -2 "$SPBENCH" info short.tar
    [[ $output == *"in cells/matrix.mtx.gz: the gzip stream ends early"* ]]
}

@test "ss: finds a matrix as ssget leaves it" {
    mkdir -p cache/Group/Name
    cp "$data/four.mtx" cache/Group/Name/Name.mtx
    SPBENCH_MATRICES=cache is_four ss:Group/Name
}

@test "a sweep takes every matrix ending, and text only under --from" {
    mkdir in
    cp "$data"/formats/{four.npz,four.rua,path.graph} in
    cp "$data/three.mtx" in/THREE.MM
    echo '0 1' | tee in/a.txt in/README.txt >in/b.CSV
    swept in --
    [[ $(fields matrix status <out) == "in/THREE.MM/ok in/four.npz/ok in/four.rua/ok in/path.graph/ok" ]]
    rm out in/four.* in/path.graph in/THREE.MM
    tar -C in -cf in/b.tar b.CSV
    swept in -- --from=edges
    [[ $(fields matrix status <out) == "in/a.txt/ok in/b.CSV/ok" ]]
}

@test "a sweep leaves out and names side files and packed copies, and nothing else" {
    mkdir -p in/Name in/Loose
    for name in in/Name/Name in/Loose/Loose_{1,2} in/plain{,_b}; do
        cp "$data/four.mtx" "$name.mtx"
    done
    cp "$data/four_x.mtx" in/Name/Name_b.mtx
    printf '%s\n' '%%MatrixMarket matrix array real general' '3 2' {1..6} >in/Name/Name_coord.mtx
    tar -C in -czf in/Name.tar.gz Name
    gzip -k in/plain.mtx
    gzip -c "$data/three.mtx" >in/plain_b.mtx.gz
    run -0 swept in --
    [[ $output == *"in/Name/Name_b.mtx: left out: it is a side"*"in/Name/Name_coord.mtx: left out"* ]]
    [[ $output == *"in/Name.tar.gz: left out: its unpacked"*"in/plain.mtx.gz: left out"* ]]
    [[ $(fields matrix <out) == "in/Loose/Loose_1.mtx in/Loose/Loose_2.mtx in/Name/Name.mtx \
in/plain.mtx in/plain_b.mtx in/plain_b.mtx.gz" ]]
    cd in/Name
    swept . --
    [[ $(fields matrix <out) == ./Name.mtx ]]
}

@test "a set may be called .SET, and have a byte order mark and CR line ends" {
    printf '\xef\xbb\xbfgen:dense,n=2\r# comment\rgen:dense,n=3\r' >A.SET
    swept A.SET --
    [[ $(fields rows <out) == "2 3" ]]
    printf 'gen:dense,n=4 --blok\r' >>A.SET
    run -2 swept A.SET --
    [[ $output == *"A.SET:4: unknown option"* ]]
}

@test "duplicates whose sum overflows are refused, and a given infinity is not" {
    printf '%s\n' '%%MatrixMarket matrix coordinate real general' '2 2 4' \
        '1 1 inf' '1 1 1' '2 1 1e308' '2 1 1e308' >a.mtx
    for command in info --loops=1; do
        run -2 "$SPBENCH" $command a.mtx
        [[ $output == *"row 2, column 1"*"too large for a double"* ]]
    done
    sed -i '$s/1e308/1/' a.mtx
    "$SPBENCH" convert a.mtx -
}
