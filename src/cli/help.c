#include "base/text.h"
#include "cli/commands.h"
#include "report/wrap.h"

enum { HELP_COLUMN = 23 };

static const char introduction[] =
    "Times and verifies sparse matrix kernels on the CPU and the GPU.\n"
    "\n"
    "Usage:\n"
    "  spbench MATRIX... [options]   time and verify SpMV, SpMM or SpGEMM\n"
    "  spbench info MATRIX           the pattern, row lengths, bandwidth, and each format's size\n"
    "  spbench convert MATRIX OUT    write .mtx or .mtx.gz ('-': standard output)\n"
    "  spbench list                  kernels, GPUs and libraries\n"
    "  spbench sweep --results=FILE INPUT... [-- options]\n"
    "                                matrices, folders or .set files, a process each; resumes\n"
    "  spbench compare OLD NEW       what got faster, slower, wrong or lost between two results\n"
    "\n"
    "Example:\n"
    "  spbench matrix.mtx --format=bsr --block=8 --loops=100\n"
    "\n"
    "MATRIX:\n"
    "  a path, or -         Matrix Market: plain, gzip, bzip2, xz, zstd or a SuiteSparse .tar.gz\n"
    "  ss:Group/Name        from $SPBENCH_MATRICES (default: ~/.cache/spbench)\n"
    "  gen:grid,n=AxBxC[,points=7|27][,dof=1][,keep=1]\n"
    "  gen:rmat,scale=S,degree=D\n"
    "  gen:uniform,rows=M,cols=N,degree=D\n"
    "  gen:arrow,n=N,width=W\n"
    "  gen:dense,n=N\n"
    "\n"
    "Options (a LIST is comma-separated, and every combination is one case):\n";

static const char exit_codes[] =
    "\n"
    "Exit codes:\n"
    "  0  every case that ran was verified\n"
    "  1  a result was wrong or could not be verified, a kernel failed or timed out, or compare\n"
    "     misses a case in NEW\n"
    "  2  bad usage or bad input\n"
    "  3  compare found a slowdown\n"
    "  4  something named is unavailable, memory or output failed, or no case could run\n";

void command_help(void) {
    fputs(introduction, stdout);
    for (const option_row *option = option_table; option->name; option++) {
        short_text usage = option->placeholder
                               ? text_printf("  --%s=%s", option->name, option->placeholder)
                               : text_printf("  --%s", option->name);
        printf("%-*s", HELP_COLUMN, usage.text);
        print_wrapped(stdout, HELP_COLUMN, HELP_COLUMN, "%s%s%s", option->help,
                      option->preset ? ". Default: " : "", option->preset ? option->preset : "");
    }
    fputs(exit_codes, stdout);
}
