#include "options/usage.h"

const command_usage usage_commands[] = {
    [COMMAND_RUN] =
        {.forms = {"spbench MATRIX... [options]"},
         .brief = "Time and verify SpMV, SpMM, SpGEMM or SpSV",
         .description =
             "Times each case on each matrix, verifies its result against a reference, "
             "and names the fastest. A case is one back end and format with one value "
             "of each other list. Options stand before or after the matrices, as "
             "--name=value or --name value, and are never abbreviated. A lone -- ends them.",
         .example = "spbench matrix.mtx --format=bsr --block=8 --loops=100",
         .takes_matrix = true},
    [COMMAND_INFO] =
        {.forms = {"spbench info MATRIX"},
         .brief = "Describe a matrix, and suggest what to try",
         .description =
             "Draws the matrix's pattern, lists its size in each format, says what bears on its "
             "speed, and suggests commands to try. It times nothing and needs no GPU. --type, "
             "--block and --slice choose the sizes that are listed.",
         .example = "spbench info matrix.mtx",
         .takes_matrix = true},
    [COMMAND_CONVERT] = {.forms = {"spbench convert MATRIX OUT"},
                         .brief = "Write a matrix in another file format",
                         .description =
                             "Writes the matrix in the format that the ending of OUT names: .npz "
                             "for SciPy, .petsc for PETSc, and otherwise Matrix Market, which .gz "
                             "compresses. An OUT of - is standard output.",
                         .example = "spbench convert matrix.mtx.gz matrix.npz",
                         .takes_matrix = true},
    [COMMAND_SWEEP] =
        {.forms = {"spbench sweep --results=FILE INPUT...",
                   "spbench sweep --results=FILE INPUT... -- RUN-OPTIONS"},
         .brief = "Run many matrices, and resume if interrupted",
         .description =
             "Runs each matrix in a process of its own, and appends its records to "
             "FILE. An INPUT is a MATRIX other than -, a folder of matrices, or a .set file with "
             "a MATRIX and its options on each line. The options after -- are those "
             "of 'spbench help run'. The same command resumes an interrupted sweep.",
         .example = "spbench sweep --results=results.jsonl matrices/ -- --format=csr,tuned",
         .takes_matrix = true},
    [COMMAND_COMPARE] = {.forms = {"spbench compare OLD NEW",
                                   "spbench compare FILE --old=NAME --new=NAME"},
                         .brief = "Find what became slower or wrong between two results",
                         .description =
                             "Matches the cases of two results files, or of two back ends in one "
                             "file, and lists those that became faster, slower or wrong, or were "
                             "lost. A results file comes from a sweep or from --output=json.",
                         .example = "spbench compare before.jsonl after.jsonl --threshold=5"},
    [COMMAND_CHECK] =
        {.forms = {"spbench check [--plugin=FILE]"},
         .brief = "Test kernels on awkward matrices",
         .description =
             "Tests a plug-in's kernels, or else the built-in ones, on odd shapes and with every "
             "type, alpha and beta, and prints each kernel's smallest failing case. Every kernel "
             "is tested unless --backend, --format, --alg or --type narrows the choice.",
         .example = "spbench check --plugin=./mine.so"},
    [COMMAND_LIST] =
        {.forms = {"spbench list", "spbench list FILE.set...",
                   "spbench list --fields=LIST [RESULTS]"},
         .brief = "List the kernels, the GPUs and cuSPARSE",
         .description =
             "Lists the kernels, the CPU, the GPUs, and the cuSPARSE that was found. With .set "
             "files, it lists the matrices that they name, those of --b included. With --fields, "
             "it prints those fields of the records in RESULTS, or else of the kernels and GPUs.",
         .example = "spbench list --fields=matrix,backend,format,time_us results.jsonl"},
    [COMMAND_HELP] = {.forms = {"spbench help [COMMAND]"},
                      .brief = "Explain a command and all of its options",
                      .description =
                          "Explains a command and all of its options, as 'spbench COMMAND --help' "
                          "does. The COMMAND run stands for a plain run, 'spbench MATRIX...'.",
                      .example = "spbench help run"},
};

const usage_row usage_matrices[] = {
    {"a path, or -", "A Matrix Market, SciPy, MATLAB, PETSc, Rutherford-Boeing, edge list, METIS "
                     "or .smtx file, perhaps compressed or in an archive. - is standard input"},
    {"ss:Group/Name",
     "A matrix of the SuiteSparse collection, from $SPBENCH_MATRICES or ~/.cache/spbench"},
    {"gen:grid,n=AxBxC[,points=7|27][,dof=1][,keep=1]",
     "A stencil on a grid, with a dense dof x dof block for each pair of neighbours, which is kept "
     "with the probability keep"},
    {"gen:rmat,scale=S,degree=D", "An R-MAT graph with 2^S vertices, and about D edges for each"},
    {"gen:uniform,rows=M,cols=N,degree=D", "D random columns in each row"},
    {"gen:arrow,n=N,width=W", "A tridiagonal matrix with W dense rows and columns"},
    {"gen:dense,n=N", "A matrix with every entry"},
    {0},
};

const usage_row usage_exit_codes[] = {
    {"0", "The command succeeded, and every case that ran was verified"},
    {"1", "A result was wrong or could not be verified, a kernel failed or timed out, or compare "
          "misses a case in NEW"},
    {"2", "The usage or the input was bad"},
    {"3", "compare found a slowdown, or with --strict an inconclusive case"},
    {"4", "Something named is unavailable, memory or output failed, or no case could run"},
    {0},
};
