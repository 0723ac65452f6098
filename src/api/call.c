#include "api/call.h"

#include "base/error.h"
#include "base/text.h"
#include "base/threads.h"
#include "device/runtime/gpu.h"
#include "device/runtime/streams.h"

#include <omp.h>
#include <stdio.h>

static void pass_on_warning(void *context, const char *message) {
    const api_call *call = context;
    spb_error warning;
    snprintf(warning.message, sizeof warning.message, "%s", message);
    text_mask_controls(warning.message);
    call->listener->on_warning(call->listener->context, warning.message);
}

void call_begin(api_call *call, const spb_listener *listener) {
    call->error.message[0] = '\0';
    call->listener = listener;
    call->plan_mutex = NULL;
    call->watcher = listener && listener->on_warning
                        ? (observer){.warn = pass_on_warning, .context = call}
                        : (observer){0};
    call->callers_locale = uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
    call->callers_threads = omp_get_max_threads();
}

void call_take_turn(api_call *call, pthread_mutex_t *plan_mutex, int threads) {
    call->plan_mutex = plan_mutex;
    pthread_mutex_lock(plan_mutex);
    if (threads > 0)
        omp_set_num_threads(threads);
}

spb_status call_end(api_call *call, spb_status status, spb_error *error) {
    if (call->plan_mutex)
        pthread_mutex_unlock(call->plan_mutex);
    omp_set_num_threads(call->callers_threads);
    freelocale(uselocale(call->callers_locale));
    if (status != SPB_OK && error) {
        *error = call->error;
        text_mask_controls(error->message);
    }
    return status;
}

spb_status call_parse_options(const char *const *words, command_kind kind, settings *options,
                              spb_error *error) {
    invocation arguments;
    RETURN_IF_FAILED(parse_options(words, kind, &arguments, error));
    *options = arguments.options;
    settings_limit_threads(options);
    return threads_require(error);
}

spb_status refuse_capture(spb_place place, void *stream, const char *advice, spb_error *error) {
    bool captures = false;
    if (place == SPB_DEVICE)
        RETURN_IF_FAILED(gpu_is_capturing(stream, &captures, error));
    return captures ? FAIL(error, SPB_BAD_INPUT, "a stream is being captured: %s", advice) : SPB_OK;
}

spb_status check_current_gpu(int device, spb_error *error) {
    int current_device;
    RETURN_IF_FAILED(gpu_current(&current_device, error));
    if (current_device == device)
        return SPB_OK;
    return FAIL(error, SPB_BAD_INPUT,
                "the matrix is on GPU %d, but this thread's current GPU is %d", device,
                current_device);
}
