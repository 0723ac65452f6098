#include "options/usage.h"

const usage_row usage_commands[] = {
    {"spbench MATRIX... [options]", "Time and verify SpMV, SpMM, SpGEMM or SpSV"},
    {"spbench info MATRIX", "Structure, values, each format's size, and what to try next"},
    {"spbench convert MATRIX OUT", "Write the format that OUT's ending names: .npz, .petsc, or "
                                   "else Matrix Market (.gz compresses; '-' is standard output)"},
    {"spbench list [FILE.set...]", "Kernels, GPUs and libraries; or the matrices that sets name"},
    {"spbench list --fields=LIST [RESULTS]", "Fields of the records, or of the kernels and GPUs"},
    {"spbench check [--plugin=FILE]",
     "Test a plug-in's kernels, or else the built-in ones, on odd shapes, every type, alpha and "
     "beta; print the smallest failing case"},
    {"spbench sweep --results=FILE INPUT... [-- options]",
     "Matrices, folders or .set files, a process each; resumes"},
    {"spbench compare OLD NEW", "What got faster, slower, wrong or lost between two results"},
    {"spbench compare FILE --old=NAME --new=NAME", "The same between two back ends of one run"},
    {0},
};

const usage_row usage_matrices[] = {
    {"a path, or -",
     "A file in any format of --from: plain, gzip, bzip2, xz or zstd, or in a tar or zip"},
    {"ss:Group/Name", "From $SPBENCH_MATRICES (default: ~/.cache/spbench)"},
    {"gen:grid,n=AxBxC[,points=7|27][,dof=1][,keep=1]", "A stencil on a grid"},
    {"gen:rmat,scale=S,degree=D", "An R-MAT graph"},
    {"gen:uniform,rows=M,cols=N,degree=D", "D random columns in each row"},
    {"gen:arrow,n=N,width=W", "Tridiagonal, with W dense rows and columns"},
    {"gen:dense,n=N", "Every entry"},
    {0},
};

const usage_row usage_exit_codes[] = {
    {"0", "Every case that ran was verified"},
    {"1", "A result was wrong or could not be verified, a kernel failed or timed out, or compare "
          "misses a case in NEW"},
    {"2", "Bad usage or bad input"},
    {"3", "compare found a slowdown, or with --strict an inconclusive case"},
    {"4", "Something named is unavailable, memory or output failed, or no case could run"},
    {0},
};
