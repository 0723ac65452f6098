#include "bench/description.h"

#include "base/arithmetic.h"
#include "base/cgroup.h"
#include "matrix/structure.h"

#include <inttypes.h>
#include <stdio.h>

_Static_assert((int)NVML_UNKNOWN == (int)NO_COUNT, "NVML's figures go into a record as they are");

record describe_request(const char *matrix, const settings *options) {
    record description = record_blank();
    description.matrix = matrix;
    description.tile = options->load.tile;
    description.seed = options->load.seed;
    description.op = op_names[options->op];
    description.trans = trans_names[options->trans];
    description.b = options->b;
    description.triangle = options->triangle;
    description.diagonal = options->diagonal;
    description.alpha = options->alpha;
    description.beta = options->beta;
    description.labels = options->labels.items;
    description.deterministic_requested = options->deterministic;
    return description;
}

static void describe_machine(const platform *machine, record *description) {
    const gpu_configuration *configuration = &machine->configuration;
    description->host = machine->host;
    description->cpu = machine->cpu;
    description->cpu_quota = cgroup_cpu_quota();
    if (machine->has_gpu) {
        description->gpu = machine->gpu.name;
        description->driver = machine->gpu.driver;
        description->gpu_pci = machine->gpu.bus_id;
        description->gpu_uuid = configuration->uuid;
        description->max_sm_clock_mhz = configuration->max_sm_mhz;
        description->max_memory_clock_mhz = configuration->max_memory_mhz;
        description->power_limit_watts = configuration->power_limit_watts;
        description->ecc = configuration->has_ecc;
        description->mig = configuration->has_mig;
    }
    if (machine->has_cusparse) {
        description->cusparse = machine->cusparse.version;
        description->cusparse_path = machine->cusparse.path;
    }
}

record describe_input(const input *source, const op_inputs *inputs, const settings *options,
                      const platform *machine) {
    record description = describe_request(source->name, options);
    description.rows = source->csr.rows;
    description.cols = source->csr.cols;
    description.nnz = source->csr.nnz;
    snprintf(description.fingerprint, sizeof description.fingerprint, "%016" PRIx64,
             structure_fingerprint(&source->csr));
    if (options->b)
        snprintf(description.b_fingerprint, sizeof description.b_fingerprint, "%016" PRIx64,
                 structure_fingerprint(&inputs->b));
    description.x = operations[options->op]->takes & OP_TAKES_X ? options->x : NULL;
    description.y = operations[options->op]->takes & OP_TAKES_Y ? options->y : NULL;
    description.reader = source->reader;
    snprintf(description.assumed, sizeof description.assumed, "%s", source->assumed);
    description.parse_us = source->parse_us;
    description.to_csr_us = source->to_csr_us;
    describe_machine(machine, &description);
    return description;
}

void describe_ordering(const ordering *order, record *description) {
    structure figures = structure_measure(order->inputs.a);
    description->reorder = reorder_names[order->kind];
    description->reorder_us = order->kind == REORDER_NONE ? NAN : order->a.microseconds;
    description->longest_row = figures.longest_row;
    description->row_deviation = figures.row_deviation;
    description->half_bandwidth = max64(figures.lower_bandwidth, figures.upper_bandwidth);
}
