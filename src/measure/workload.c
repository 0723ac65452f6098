#include "measure/workload.h"

#include "base/error.h"
#include "base/machine.h"
#include "device/place.h"

spb_status workload_time(const workload *work, int64_t repeats, double *microseconds,
                         spb_error *error) {
    if (work->place == SPB_DEVICE && !work->batch)
        return gpu_time(work->once, repeats, work->at_stop, work->stream, microseconds, error);
    RETURN_IF_FAILED(place_wait(work->place, error));
    double start = machine_now_us();
    if (work->batch)
        RETURN_IF_FAILED(work->batch(work->batch_context, repeats, error));
    for (int64_t i = 0; !work->batch && i < repeats; i++)
        RETURN_IF_FAILED(work->once.call(work->once.context, error));
    RETURN_IF_FAILED(place_wait(work->place, error));
    *microseconds = machine_now_us() - start;
    return work->at_stop.call ? work->at_stop.call(work->at_stop.context, error) : SPB_OK;
}
