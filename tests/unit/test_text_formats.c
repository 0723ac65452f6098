/* Rutherford-Boeing, edge lists, METIS, .smtx and AMGX, from small texts with known entries. */
#include "base/arithmetic.h"
#include "base/random.h"
#include "base/value.h"
#include "io/file_format.h"
#include "matrix/assemble/coo_to_csr.h"
#include "matrix/matrix.h"
#include "options/options.h"
#include "support/read_outcome.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>
#include <inttypes.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

#define MTX(rest) "%%MatrixMarket matrix coordinate real general\n" rest
#define RB(type_and_sizes, formats, data) "title\n 3 1 1 1\n" type_and_sizes "\n" formats "\n" data
#define RB_ROW(format, values) RB("rra 1 2 2 0", "(3I2) (2I2) " format, " 1 2 3\n 1 1\n" values)
#define OCTAVE(type)                                                                               \
    "# Created by Octave\n# name: A\n# type: " type "\n# nnz: 1\n# rows: 2\n# columns: 3\n"

typedef struct {
    const char *from, *text;
    const char
        *expected; /* "ROWSxCOLUMNS" and each 0-based " ROW,COLUMN=VALUE", or "LINE: words" */
    const char *warning;
    const char *options[4]; /* the last stays NULL */
} text_case;

static const text_case readable[] = {
    {"auto", RB_ROW("(2D8.1)", " 1.5D 01-2.5d-01\n"), .expected = "1x2 0,0=15 0,1=-0.25"},
    {"auto", RB_ROW("(1P,2E8.1)", "    15.0 1.5E+00\n"), .expected = "1x2 0,0=1.5 0,1=1.5"},
    {"auto", RB_ROW("(1p2e8.1)", " 1.0-100  1.0+02\n"), .expected = "1x2 0,0=1e-100 0,1=100"},
    {"auto", RB_ROW("(2F4.2)", " 125-1.0\n"), .expected = "1x2 0,0=1.25 0,1=-1",
     .warning = "no point"},
    {"auto", RB_ROW("(2(1X,F3.1))", " 1.5 2.5  00000017\n"), .expected = "1x2 0,0=1.5 0,1=2.5"},
    {"auto", RB_ROW("(1ES9.2E2)", " 1.00E+00\n 2.00E+00"), .expected = "1x2 0,0=1 0,1=2"},
    {"auto", RB_ROW("(2D8.1)", "-1.5D+01-2.\n"), .expected = "1x2 0,0=-15 0,1=-2"},
    {"auto", RB_ROW("(2D8.1)", "-1.5D+01-2.     "), .expected = "1x2 0,0=-15 0,1=-2"},
    {"auto", RB_ROW("(2D8.1)", " 1.5D 01-2.\n"), .expected = "1x2 0,0=15 0,1=-2"},
    {"auto", RB_ROW("(2F6.1)", "1234.567.5\n"), .expected = "1x2 0,0=1234.5 0,1=67.5"},
    {"auto", RB_ROW("(2E9.1)", "-1.5E+01-2.5E+01\n"), .expected = "1x2 0,0=-15 0,1=-25"},
    {"auto", RB("psa 2 2 2 0", "(3I1) (2I1)", "133\n12\n"), .expected = "2x2 0,0=1 0,1=1 1,0=1"},
    {"auto", RB("IZA 2 2 1", "(3I1) (1I1) (1I2)", "122\n2\n-3\n"), .expected = "2x2 0,1=3 1,0=-3"},
    {"auto", RB("CHA 2 2 1", "(3I1)(1I1)(2F3.0)", "122\n2\n 1. 2.\n"),
     .expected = "2x2 0,1=1-2i 1,0=1+2i"},
    {"auto", "\n 4 1 1 1 1\nRUA 1 1 1 0\n(2I2) (1I2) (1F3.0) (1F3.0)\nF 1 0\n 1 2\n 1\n 5.\n 9.\n",
     .expected = "1x1 0,0=5"},

    {"edges", "# Nodes: 2 Edges: 2\n0\t3\n3 0 # back\n", .expected = "4x4 0,3=1 3,0=1"},
    {"edges", "1 2 .5\n2 2 3\n", .options = {"--base=1", "--undirected"},
     .expected = "2x2 0,1=0.5 1,0=0.5 1,1=3"},
    {"edges", "0 1\n1 0\n", .options = {"--undirected"}, .expected = "2x2 0,1=2 1,0=2",
     .warning = "twice"},
    {"edges", "# Undirected graph\n0 1\n", .expected = "2x2 0,1=1", .warning = "add --undirected"},
    {"edges", "Node 1,Node 2\n0, 1\n,\n", .expected = "2x2 0,1=1"},
    {"edges", "\"\";\"a\";\"b\";\"c\"\n\"7\";0;1;2.5\n", .expected = "2x2 0,1=2.5"},
    {"edges", "weight,node1,node2\n7,0,1\n3,1,2\n", .expected = "3x3 0,1=7 1,2=3"},
    {"edges", "id,u,v\n7,0,1\n8,1,2\n", .expected = "3x3 0,1=1 1,2=1"},
    {"edges", "time,id1,id2,w\n9,0,1,5\n", .expected = "2x2 0,1=5"},
    {"edges", "target,node,weight\n0,1,4\n", .expected = "2x2 1,0=4"},
    {"edges", "Target,Source,Type,Label,Weight\n0,1,Directed,\"a,b\",4\n", .expected = "2x2 1,0=4"},
    {"edges", "from to timestamp\n0 1 1700000000\n", .expected = "2x2 0,1=1"},
    {"edges", "0,1,2,1700000000\n", .expected = "2x2 0,1=2", .warning = "after the third"},
    {"edges", "2 2 1\n1 1 7\n", .options = {"--base=1", "--first-line=edge"},
     .expected = "2x2 0,0=7 1,1=1"},
    {"edges", "2 3 1\n1 1 7\n", .options = {"--base=1", "--first-line=sizes"},
     .expected = "2x3 0,0=7"},
    {"edges", "5 1\n0 1 2.5\n", .options = {"--first-line=sizes"}, .expected = "5x5 0,1=2.5"},
    {"edges", "0,1\n2,0\n", .options = {"--first-line=names"}, .expected = "3x3 2,0=1"},
    {"edges", "4\n0 1\n", .options = {"--first-line=sizes"}, .expected = "4x4 0,1=1"},
    {"edges", "0,1\n2,3\n", .expected = "4x4 0,1=1 2,3=1"},
    {"edges", "0,1,2\n1,5,3\n", .expected = "6x6 0,1=2 1,5=3"},
    {"edges", "# pandas writes no comment\n0\t1\n5\t6\n", .expected = "7x7 0,1=1 5,6=1"},
    {"edges", "2 1\n0 2\n", .expected = "3x3 0,2=1 2,1=1"},
    {"edges", "\tfrom\tto\tw\n0\t2\t1\t5\n", .expected = "3x3 2,1=5"},
    {"edges", " from to\n0 2 1\n", .expected = "3x3 2,1=1"},
    {"edges", ",0,1,2\n0,2.0,1.0,5.5\n", .expected = "3x3 2,1=5.5"},
    {"edges", "\"V1\" \"V2\" \"note\"\n\"1\" 2 0 \"a, b\"\n", .expected = "3x3 2,0=1"},
    {"edges", "\"1\" 2 0\n", .expected = "3x3 2,0=1"},
    {"edges", "\"\";\"i\";\"j\";\"x\"\n\"1\";0;1;2,5\n", .expected = "2x2 0,1=2.5"},
    {"edges", "src\tdst\tlabel\tweight\n0\t1\t\t2\n1\t0\ta b\t3\n", .expected = "2x2 0,1=2 1,0=3"},
    {"edges", "src\tdst\n0\t\t1\n", .expected = "2x2 0,1=1"},
    {"edges", "from,to,cost,note\n0,1,2,far\n1,0,3,\n", .expected = "2x2 0,1=2 1,0=3"},
    {"edges", "data,row,col,value\n9,0,1,2\n", .expected = "2x2 0,1=2"},
    {"edges", "id,friend_id,strength\n0,1,2\n", .expected = "2x2 0,1=2"},
    {"edges", "Source,Target,Type\n0,1,Undirected\n2,0,Directed\n",
     .expected = "3x3 0,1=1 1,0=1 2,0=1"},
    {"edges", "Source,Target,Type\n0,1,Undirected\n", .options = {"--undirected"},
     .expected = "2x2 0,1=1 1,0=1"},
    {"edges", "# SRC DST UNIXTS\n\n0 1 1700000000\n", .expected = "2x2 0,1=1"},
    {"edges", "sep=;\nfrom;to\n0;1\n", .expected = "2x2 0,1=1"},
    {"edges", "# 1 0\n0 1\n", .expected = "2x2 0,1=1"},
    {"edges", "# my edge weight\n0 1 2\n", .expected = "2x2 0,1=2"},
    {"edges", "0 1 {}\n1 0 {'a': {'weight': 9}, 'b': \"'weight': 8, \", 'weight': 2.5}\n",
     .expected = "2x2 0,1=1 1,0=2.5"},
    {"edges", "0,1,{'weight': np.float64(2.5), 'cost': 3}\n", .expected = "2x2 0,1=2.5"},
    {"edges", "0 1 {'weight': 2.5, 'cost': 3}\n", .options = {"--columns=1,2,cost"},
     .expected = "2x2 0,1=3"},
    {"edges", "t,a,b,c\n9,0,1,2\n", .options = {"--columns=B,a,1"}, .expected = "2x2 1,0=9"},
    {"edges", "0\t\t1\t2\n", .options = {"--columns=1,3"}, .expected = "2x2 0,1=1"},
    {"edges", "1 6\n2 3\n", .options = {"--rectangular", "--base=1"},
     .expected = "2x6 0,5=1 1,2=1"},
    {"edges", "900000000000000 7\n7 40\n", .options = {"--renumber"},
     .expected = "3x3 0,1=1 2,0=1"},
    {"edges", "9 7\n7 40\n7 8\n", .options = {"--renumber", "--rectangular"},
     .expected = "2x3 0,1=1 0,2=1 1,0=1"},
    {"edges", "0 5000\n", .expected = "5001x5001 0,5000=1", .warning = "--renumber"},
    {"edges", "% size 3 4\n% Non Zeros 1\n1 2 5\n", .expected = "3x4 0,1=5"},
    {"edges", OCTAVE("sparse matrix") "1 2 5\n", .expected = "2x3 0,1=5"},
    {"edges", "# Sparse Matrix (Morse)\n3 3 1 1\n2 1 5\n", .expected = "3x3 0,1=5 1,0=5"},
    {"edges", "#  HashMatrix Matrix (COO)\n2 3 1 0 0 0 0\n1 0 5\n", .expected = "2x3 1,0=5"},
    {"auto", "c roads, 3\nc\np sp 3 2\nc arcs\na 1 2 7\nc\na 2 1 8\n",
     .expected = "3x3 0,1=7 1,0=8"},
    {"auto", "p tw 3 1\n1 2\n", .expected = "3x3 0,1=1 1,0=1"},
    {"auto", "% sym positive\n% 2 3 3\n1 2\n1 2 4 1700000000\n", .expected = "3x3 0,1=5 1,0=5"},
    {"auto", "% bip unweighted\n1 3\n2 1\n", .expected = "2x3 0,2=1 1,0=1"},
    {"auto", "% asym unweighted\n2 1\n", .expected = "2x2 1,0=1"},

    {"metis", "% c\n3 1\n3\n\n% c\n1\n", .expected = "3x3 0,2=1 2,0=1"},
    {"metis", "3 1\n2\n1\n", .expected = "3x3 0,1=1 1,0=1"},
    {"metis", "2 1 111 2\n9 8 7 2 5\n9 8 7 1 5\n", .expected = "2x2 0,1=5 1,0=5"},
    {"metis", "2 1 010\n9 2\n9 1\n\n", .expected = "2x2 0,1=1 1,0=1"},
    {"metis", "2 2\n1 2\n1\n", .expected = "2x2 0,0=1 0,1=1 1,0=1"},
    {"metis", "3 5 100\n3 3 1\n\n1 1\n", .expected = "3x3 0,0=1 0,2=2 2,0=2"},
    {"metis", "2 3 100\n2 2 2\n1 1 1\n", .expected = "2x2 0,1=3 1,0=3"},
    {"metis", "2 1 100\n2 2\n1 1\n", .expected = "2x2 0,1=1 1,0=1"},
    {"metis", "2 1 100\n9 2\n0 1\n", .expected = "2x2 0,1=1 1,0=1"},

    {"smtx", "2, 3, 3\n0 2 3 \n2 0 1 \n", .expected = "2x3 0,0=1 0,2=1 1,1=1"},
    {"auto", "% Sparse matrix file format .smtx\n2 2 0\n0 0 0\n", .expected = "2x2"},

    {"auto", MTX("%%AMGX 1 1 sorted rhs solution\n2 2 1\n2 1 5\n2\n1\n1\n2\n0\n0\n"),
     .expected = "2x2 1,0=5"},
    {"auto", MTX("1 1 1\n1 1 5\n"), .options = {"--undirected"}, .expected = "1x1 0,0=5",
     .warning = "no effect"},
};

static const text_case refused[] = {
    {"auto", RB("RSE 2 1 2 3", "(2I1) (2I1) (3F2.0)", ""), .expected = "3: elemental"},
    {"auto", RB("RUA 2 2 2", "(3I1) (2I1) (2A4)", ""), .expected = "4: format of the values"},
    {"auto", RB("PUA 2 2 2", "(3I1) (2I1)", "143\n12\n"), .expected = "5: out of order"},
    {"auto", RB("PUA 2 2 2", "(3I1) (2I1)", "124\n12\n"), .expected = "5: hold 3 entries"},
    {"auto", RB("PUA 2 2 2", "(3I1) (2I1)", "123\n13\n"), .expected = "6: row 3 is out of range"},
    {"auto", RB("PSA 2 2 2", "(3I1) (2I1)", "123\n21\n"), .expected = "3: both listed"},
    {"auto", RB("RZA 1 1 1", "(2I1) (1I1) (1F2.0)", "12\n1\n1.\n"), .expected = "7: diagonal"},
    {"auto", RB("PUA 1 1 4000000000000", "(2I14) (1I1)", "1 4000000000001\n1\n"),
     .expected = "0: truncated"},
    {"auto", RB_ROW("(2E8.1)", " 1.5E+01 1.5E+0"), .expected = "7: truncated"},
    {"auto", RB_ROW("(2E8.1)", "-1.5E+01\n"), .expected = "7: too short"},
    {"auto", RB_ROW("(2E8.1)", " 1.5E+01 1.5 +x1\n"), .expected = "7: not a number"},

    {"edges", MTX("2 2 1\n1 1 1\n"), .expected = "1: no edge list"},
    {"edges", "%MatrxMarket matrix coordinate real general\n1 1 1\n",
     .expected = "1: no edge list"},
    {"edges", "100 100 5\n1 1 1.5\n3 2 8\n", .expected = "1: lacks its banner"},
    {"edges", "% lost\n3 4 2\n1 1 1.5\n3 2 8\n", .expected = "2: lacks its banner"},
    {"edges", "3 3 1\n1 2\n", .expected = "2: size line"},
    {"edges", "a b\nb c\n", .expected = "2: names, not numbers"},
    {"edges", "1 2\n0 1\n", .options = {"--base=1"}, .expected = "2: --base=0"},
    {"edges", "0 1\n-1 1\n", .expected = "2: negative"},
    {"edges", "0 1\n1\n", .expected = "2: two vertices"},
    {"edges", "0 1 0,5\n", .expected = "1: decimal comma"},
    {"edges", "0,1,,3\n", .options = {"--columns=1,2,3"}, .expected = "1: not a number"},
    {"edges", "0 1 {'weight': 2.", .expected = "1: truncated"},
    {"edges", "0 1 {}\n", .options = {"--columns=1,2,cost"}, .expected = "1: no attribute 'cost'"},
    {"edges", "# Nodes: 2 Edges: 5\n0 1\n", .expected = "0: truncated"},
    {"edges", "3 2\n0 1\n2 0\n", .expected = "1: --first-line=sizes"},
    {"edges", "3 2\n1 2\n3 1\n", .options = {"--base=1"}, .expected = "1: --first-line=sizes"},
    {"edges", "3 3 1\n0 2 5\n", .expected = "1: --first-line=sizes"},
    {"edges", "2 1\n1 2\n", .options = {"--first-line=sizes"}, .expected = "0: add --base=1"},
    {"edges", "0,1,2\n5,6,2.5\n", .expected = "1: --first-line=names"},
    {"edges", "0,5,6\n1,7,3\n2,0,4\n3,1,1\n4,2,8\n5,9,9\n6,3,0\n7,4,2\n",
     .expected = "1: --columns=2,3 or"},
    {"edges", "0\t1\t2\n5\t6\t2.5\n", .expected = "1: --first-line=names"},
    {"edges", "0,1\n5,6\n", .expected = "1: --first-line=names"},
    {"edges", "0,1,2\n5,6,7\n", .expected = "1: --first-line=names"},
    {"edges", "4\n0 1\n", .expected = "1: add --first-line=sizes"},
    {"edges", "0 1 friend\n", .expected = "1: --columns=1,2"},
    {"edges", "1700000000 5 6\n1700000020 7 3\n", .expected = "1: Unix times or sources"},
    {"edges", "Source,Target,Type\n0,1,Mutual\n1,2,Undirected\n", .expected = "0: --undirected"},
    {"edges", "8 4\n0 1\n0 2\n0 3\n1 0\n1 2\n2 0\n2 3\n3 1\n", .expected = "1: counts of vertices"},
    {"edges", "3 8 1\n1 1 5\n1 2 5\n1 3 5\n2 1 5\n2 2 5\n2 3 5\n3 1 5\n3 2 5\n",
     .expected = "1: counts of vertices"},
    {"edges", "0,1\n#N/A,2\n", .expected = "2: '#N/A' is not a whole number"},
    {"edges", "Roads\n0,1\n", .expected = "1: start a title"},
    {"edges", "0 1 1700000000\n1 2 1700000060\n", .expected = "1: Unix times"},
    {"edges", "1,1, 1,1, 4e3\n", .expected = "1: Abaqus"},
    {"edges", "0,2,1,2.5\n", .expected = "1: --columns"},
    {"edges", "from to\n1 2 0\n", .expected = "2: row names"},
    {"edges", "a,b,c\n0,1,2\n", .expected = "2: which columns are the vertices"},
    {"edges", "from,to,layer\n0,1,2\n", .expected = "2: --columns=1,2,3, or --columns=1,2"},
    {"edges", "from,to,cost,length\n0,1,2,3\n", .expected = "2: column 4 may"},
    {"edges", "row,col,value,imag\n0,1,2,3\n", .expected = "2: imaginary"},
    {"edges", "from,to,weight\n0,1,2\n1,0,\n", .expected = "3: has 2 columns"},
    {"edges", "from,to,weight\n0,1,2\n1,0,2,5\n", .expected = "3: has 4 columns"},
    {"edges", "a,b\n0,1\n", .options = {"--columns=a,z"}, .expected = "2: 'z' is neither"},
    {"edges", "0,1\n", .options = {"--columns=1,3"}, .expected = "1: from 1 to 2"},
    {"edges", "0,1\n", .options = {"--columns=1"}, .expected = "1: two or three"},
    {"edges", "0 1\n", .options = {"--rectangular", "--undirected"},
     .expected = "0: cannot be rectangular"},
    {"edges", OCTAVE("matrix") "1 2 5\n", .expected = "0: Octave's own text"},
    {"edges", OCTAVE("sparse matrix") "1 2 5\n# name: B\n1 1 1\n",
     .expected = "0: Octave's own text"},
    {"auto", "p sp 3 2\na 1 2 7\n", .expected = "0: truncated"},
    {"auto", "p sp 2 1\na 1 3 7\n", .expected = "0: vertices up to 1 and 3"},
    {"auto", "p sp 2 1\nn 1 2 7\n", .expected = "2: a DIMACS arc"},
    {"auto", "p cnf 2 1\n1 2 0\n", .expected = "1: but not 'cnf'"},
    {"edges", "# nothing\n", .expected = "0: no edges"},
    {"edges", "#\r \n\r", .expected = "0: no edges"},
    {"edges", "<html>\n<body>\n", .expected = "0: HTML"},
    {"edges", "0 900000000000000\n", .expected = "0: each vertex up to 900,000,000,000,001"},

    {"metis", "3 2\n2\n1 3\n", .expected = "0: truncated"},
    {"metis", "2 1\n2\n0\n", .expected = "3: neighbour 0"},
    {"metis", "3 1\n\n2\n1\n", .expected = "0: only one of its ends"},
    {"metis", "2 1\n2\n1\n1\n", .expected = "4: more lines"},
    {"metis", "2 1\n2 2\n1\n", .expected = "3: more neighbours"},
    {"metis", "2 1 1\n2\n", .expected = "2: edge weight is missing"},
    {"metis", "3 5 100\n3 3 1\n\n1\n", .expected = "0: no DIMACS10 multigraph"},
    {"metis", "1 2 7\n", .expected = "1: --from=edges"},

    {"smtx", "2, 2, 2\n0 3 2\n0 1\n", .expected = "2: out of order"},
    {"smtx", "2, 2, 2\n0 1 2\n0 2\n", .expected = "3: out of range"},
    {"smtx", "2, 2, 2\n0 1 2\n0", .expected = "3: truncated"},
    {"smtx", "1, 2, 1\n0 1\n0 1\n", .expected = "3: more than 1 columns"},
    {"smtx", "1, 1, 1\n0 1\n0\n2.5\n", .expected = "4: no values"},

    {"auto", MTX("2 3 1\n3 1 1\n"), .expected = "3: rows and columns were swapped"},
    {"auto", MTX("%%AMGX rhs\n2 2 2\n1 1 5\n1\n1\n"), .expected = "5: vectors start after 1 of"},
    {"auto", MTX("%%AMGX diagonal\n1 1 0\n1\n"), .expected = "2: diagonal apart"},
    {"auto", MTX("%%AMGX base0\n2 2 1\n1 1 5\n"), .expected = "2: counts from 0"},
    {"auto", "0 1 0 1\n0 0 2.5e+00\n", .expected = "1: hypre's IJ"},
    {"auto", "\x1b[32m" MTX("2 2 1\n1 1 1\n"), .expected = "1: starts with '\\x1b[32m%%Matrix"},
    {"auto", "from,to\n0,1\n", .expected = "1: --from=edges"},
    {"auto", "1 2 5\n2 9 5\n", .expected = "1: --from=edges, and --base=1"},
    {"auto", "# Sparse Matrix (Morse)\n3 3 0 1\n2 1 5\n", .expected = "1: add --from=edges"},
    {"auto", "1,1, 1,1, 4e3\n1,2, 1,1, 2e3\n", .expected = "1: starts with '1,1, 1,1, 4e3'"},
    {"auto", "4 4 0 1\n1 1 5\n", .expected = "1: can name are mtx, npz"},
    {"petsc", MTX("1 1 0\n"), .expected = "0: signature is that of Matrix Market"},
};

static load_options options_of(const text_case *tried) {
    invocation call;
    assert_int_equal(parse_options(tried->options, CALL_READ, &call, &(spb_error){""}), SPB_OK);
    load_options options = call.options.load;
    assert_int_equal(text_to_choice(tried->from, from_names, &options.from, &(spb_error){""}),
                     SPB_OK);
    return options;
}

/* The same text with a byte order mark and other line ends, in pieces and piped, must agree. */
static read_outcome read_every_way(const text_case *tried) {
    load_options options = options_of(tried);
    read_outcome first = outcome_of_file(tried->text, strlen(tried->text), options);
    for (int way = 0; way < 3 && first.status == SPB_OK; way++) {
        char text[512] = "", *end = stpcpy(text, way == 2 ? BYTE_ORDER_MARK : "");
        for (const char *at = tried->text; *at; at++)
            end = *at == '\n' ? stpcpy(end, way == 0 ? "\r" : "\r\n") : mempcpy(end, at, 1);
        options.chunk_bytes = 1 + way;
        read_outcome other =
            (way == 1 ? outcome_of_pipe : outcome_of_file)(text, end - text, options);
        if (!outcomes_agree(&first, &other))
            fail_msg("way %d differs (%s) for\n%s", way, other.cause.message, tried->text);
        matrix_free(&other.matrix);
    }
    return first;
}

static char *entries_as_text(const spb_matrix *coo) {
    spb_matrix csr;
    assert_int_equal(coo_to_csr(coo, &csr, &(spb_error){""}), SPB_OK);
    char *text;
    size_t size;
    FILE *file = open_memstream(&text, &size);
    fprintf(file, "%" PRId64 "x%" PRId64, csr.rows, csr.cols);
    for (int64_t row = 0; row < csr.rows; row++)
        for (int64_t at = matrix_offset(&csr, row); at < matrix_offset(&csr, row + 1); at++) {
            spb_scalar value = value_get(csr.type, csr.values, at);
            fprintf(file, " %" PRId64 ",%" PRId64 "=%.15g", row, matrix_col(&csr, at), value.re);
            if (type_is_complex(csr.type))
                fprintf(file, "%+gi", value.im);
        }
    fclose(file);
    matrix_free(&csr);
    return text;
}

static void test_readable(void **state) {
    (void)state;
    for (const text_case *tried = readable; tried < readable + COUNT_OF(readable); tried++) {
        read_outcome outcome = read_every_way(tried);
        if (outcome.status != SPB_OK)
            fail_msg("%s, for\n%s", outcome.cause.message, tried->text);
        char *entries = entries_as_text(&outcome.matrix);
        assert_string_equal(entries, tried->expected);
        if (tried->warning)
            assert_non_null(strstr(outcome.warned.message, tried->warning));
        else
            assert_string_equal(outcome.warned.message, "");
        free(entries);
        matrix_free(&outcome.matrix);
    }
}

static void test_refused(void **state) {
    (void)state;
    for (const text_case *tried = refused; tried < refused + COUNT_OF(refused); tried++) {
        read_outcome outcome = read_every_way(tried);
        char *words;
        if (strtoll(tried->expected, &words, 10) != outcome.line ||
            !strstr(outcome.cause.message, words + 2))
            fail_msg("expected %s, not %" PRId64 ": %s", tried->expected, outcome.line,
                     outcome.cause.message);
    }
}

/* Edge k has the weight k, so the order and every field can be checked. */
static void test_long_edge_list_on_any_threads(void **state) {
    (void)state;
    enum { EDGES = 70000, VERTICES = 5000 };
    char *text;
    size_t size;
    FILE *file = open_memstream(&text, &size);
    for (int k = 0; k < EDGES; k++)
        fprintf(file, "%" PRId64 ",%" PRId64 ",%d\n", random_below(1, k, VERTICES),
                random_below(2, k, VERTICES), k);
    fclose(file);
    for (int threads = 1; threads <= 3; threads++) {
        omp_set_num_threads(threads);
        load_options options = options_of(&(text_case){.from = "edges"});
        options.chunk_bytes = INT64_C(9000) * threads;
        read_outcome outcome =
            (threads == 2 ? outcome_of_pipe : outcome_of_file)(text, size, options);
        assert_int_equal(outcome.matrix.nnz, EDGES);
        for (int k = 0; k < EDGES; k++)
            assert_true(matrix_row(&outcome.matrix, k) == random_below(1, k, VERTICES) &&
                        matrix_col(&outcome.matrix, k) == random_below(2, k, VERTICES) &&
                        ((double *)outcome.matrix.values)[k] == k);
        matrix_free(&outcome.matrix);
    }
    free(text);
}

/* The vertices are 0, GAP, 2 GAP and so on, in a shuffled order, so each one's rank is known. */
static void test_renumbering_keeps_the_order(void **state) {
    (void)state;
    enum { EDGES = 70001, STEP = 7919, GAP = 1000003 };
    char *text;
    size_t size;
    FILE *file = open_memstream(&text, &size);
    for (int64_t k = 0; k < EDGES; k++)
        fprintf(file, "%" PRId64 " %" PRId64 "\n", k * STEP % EDGES * GAP,
                random_below(1, k, EDGES) * GAP);
    fclose(file);
    spb_matrix coo =
        outcome_of_file(text, size,
                        options_of(&(text_case){.from = "edges", .options = {"--renumber"}}))
            .matrix;
    assert_true(coo.rows == EDGES && coo.cols == EDGES && coo.nnz == EDGES && coo.index == SPB_I32);
    for (int64_t k = 0; k < EDGES; k++)
        assert_true(matrix_row(&coo, k) == k * STEP % EDGES &&
                    matrix_col(&coo, k) == random_below(1, k, EDGES));
    matrix_free(&coo);
    free(text);
}

static void test_list_of_formats(void **state) {
    (void)state;
    for (int i = 0; file_formats[i]; i++) {
        assert_string_equal(file_formats[i]->name, from_names[1 + i]);
        for (const char *const *ending = file_formats[i]->endings; *ending; ending++)
            assert_ptr_equal(format_of_ending(span_of(*ending)), file_formats[i]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_readable),
        cmocka_unit_test(test_refused),
        cmocka_unit_test(test_long_edge_list_on_any_threads),
        cmocka_unit_test(test_renumbering_keeps_the_order),
        cmocka_unit_test(test_list_of_formats),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
