#include "bench/description.h"

#include "base/arithmetic.h"
#include "base/cgroup.h"
#include "matrix/structure.h"

#include <inttypes.h>
#include <stdio.h>

_Static_assert((int)NVML_UNKNOWN == (int)NO_COUNT, "NVML's figures go into a record as they are");

record describe_request(const char *matrix, const settings *wanted) {
    record about = record_blank();
    about.matrix = matrix;
    about.tile = wanted->load.tile;
    about.seed = wanted->load.seed;
    about.op = op_names[wanted->op];
    about.trans = trans_names[wanted->trans];
    about.b = wanted->b;
    about.alpha = wanted->alpha;
    about.beta = wanted->beta;
    about.deterministic_requested = wanted->deterministic;
    return about;
}

static void describe_machine(const platform *machine, record *about) {
    const gpu_configuration *configuration = &machine->configuration;
    about->host = machine->host;
    about->cpu = machine->cpu;
    about->cpu_quota = cgroup_cpu_quota();
    if (machine->has_gpu) {
        about->gpu = machine->gpu.name;
        about->driver = machine->gpu.driver;
        about->gpu_pci = machine->gpu.bus_id;
        about->gpu_uuid = configuration->uuid;
        about->max_sm_clock_mhz = configuration->max_sm_mhz;
        about->max_memory_clock_mhz = configuration->max_memory_mhz;
        about->power_limit_watts = configuration->power_limit_watts;
        about->ecc = configuration->has_ecc;
        about->mig = configuration->has_mig;
    }
    if (machine->has_cusparse) {
        about->cusparse = machine->cusparse.version;
        about->cusparse_path = machine->cusparse.path;
    }
}

record describe_input(const input *loaded, const op_inputs *inputs, const settings *wanted,
                      const platform *machine) {
    record about = describe_request(loaded->name, wanted);
    about.rows = loaded->csr.rows;
    about.cols = loaded->csr.cols;
    about.nnz = loaded->csr.nnz;
    snprintf(about.fingerprint, sizeof about.fingerprint, "%016" PRIx64,
             structure_fingerprint(&loaded->csr));
    if (wanted->b)
        snprintf(about.b_fingerprint, sizeof about.b_fingerprint, "%016" PRIx64,
                 structure_fingerprint(&inputs->b));
    if (operations[wanted->op]->takes & OP_TAKES_VECTORS) {
        about.x = wanted->x;
        about.y = wanted->y;
    }
    about.reader = loaded->reader;
    snprintf(about.assumed, sizeof about.assumed, "%s", loaded->assumed);
    about.parse_us = loaded->parse_us;
    about.to_csr_us = loaded->to_csr_us;
    describe_machine(machine, &about);
    return about;
}

void describe_ordering(const ordering *order, record *about) {
    structure found = structure_measure(order->inputs.a);
    about->reorder = reorder_names[order->kind];
    about->reorder_us = order->kind == REORDER_NONE ? NAN : order->a.microseconds;
    about->longest_row = found.longest_row;
    about->row_deviation = found.row_deviation;
    about->half_bandwidth = max64(found.lower_bandwidth, found.upper_bandwidth);
}
