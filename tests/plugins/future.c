/* As if built with a later spbench.h. */
#include "spbench.h"

const spb_plugin spbench_plugin = {.interface_version = SPB_PLUGIN_INTERFACE + 1};
