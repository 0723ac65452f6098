#include "cli/commands.h"

int main(int argc, char **argv) {
    kernel_list kernels = kernels_builtin();
    return (int)cli_main(argc, argv, &kernels);
}
