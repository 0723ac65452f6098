/* spbench on a GPU that has only a few gigabytes free. */
#include "cli/commands.h"

int main(int argc, char **argv) {
    enum { GIGABYTE = 1 << 30, SPARED = 3 };
    void *spared, *taken;
    spb_error error;
    if (gpu_alloc(&spared, (size_t)SPARED * GIGABYTE, &error) != SPB_OK)
        return (int)console_report(SPB_UNAVAILABLE, &error);
    while (gpu_alloc(&taken, GIGABYTE, &error) == SPB_OK) {
    }
    gpu_free(spared);
    kernel_list kernels = kernels_builtin();
    return (int)cli_main(argc, argv, &kernels);
}
