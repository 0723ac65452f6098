#include "plan/conversion.h"

#include "base/error.h"
#include "base/machine.h"
#include "device/convert/convert.h"
#include "device/place.h"
#include "matrix/formats/csc.h"

const char *const convert_names[] = {"auto", "host", "device", "cusparse", NULL};

const converter *converter_for(convert_choice choice, spb_place destination) {
    if (choice == CONVERT_CUSPARSE)
        return &cusparse_converter;
    bool on_device = choice == CONVERT_AUTO ? destination == SPB_DEVICE : choice == CONVERT_DEVICE;
    return on_device ? &device_converter : &host_converter;
}

/* A GPU conversion runs twice, because loading its code can take longer than the work. */
spb_status timed_conversion(const converter *method, const spb_matrix *from, format_spec spec,
                            spb_matrix *to, double *microseconds, spb_error *error) {
    spb_status status = SPB_OK;
    *to = (spb_matrix){0};
    for (int round = 0; round < (method->place == SPB_DEVICE ? 2 : 1); round++) {
        matrix_release(to);
        double start = machine_now_us();
        TRY(spec.format == SPB_CSR ? method->coo_to_csr(from, to, error)
                                   : method->from_csr(from, spec, to, error));
        TRY(place_wait(method->place, error));
        *microseconds = machine_now_us() - start;
    }
done:
    if (status != SPB_OK)
        matrix_release(to);
    return status;
}

spb_status timed_transpose(const converter *method, const spb_matrix *csr, spb_trans trans,
                           spb_matrix *to, double *microseconds, spb_error *error) {
    spb_matrix csc;
    spb_status status =
        timed_conversion(method, csr, (format_spec){.format = SPB_CSC}, &csc, microseconds, error);
    *to = csc_as_transpose(&csc);
    if (status != SPB_OK || trans != SPB_H)
        return status;
    double start = machine_now_us();
    TRY(matrix_conjugate(to, error));
    TRY(place_wait(method->place, error));
    *microseconds += machine_now_us() - start;
done:
    if (status != SPB_OK)
        matrix_release(to);
    return status;
}

spb_status timed_transfer(const spb_matrix *from, spb_matrix *to, double *microseconds,
                          spb_error *error) {
    double start = machine_now_us();
    spb_status status = matrix_transfer(from, to, error);
    *microseconds = machine_now_us() - start;
    return status;
}

/* Converters move values bit for bit and pad with zeros, so positions can pass for values. */
spb_status conversion_map(const spb_matrix *csr, format_spec spec, value_map *map,
                          spb_error *error) {
    spb_status status;
    value_map positions;
    spb_matrix numbered = *csr, converted = {0};
    TRY(value_map_identity(csr->place, csr->nnz, &positions, error));
    numbered.type = positions.index == SPB_I32 ? SPB_F32 : SPB_F64;
    numbered.values = positions.origins;
    TRY(converter_for(CONVERT_AUTO, csr->place)->from_csr(&numbered, spec, &converted, error));
    TRY(place_wait(csr->place, error));
    *map = positions;
    map->count = converted.stored;
    map->origins = converted.values;
    converted.values = NULL;
done:
    value_map_free(&positions);
    matrix_release(&converted);
    return status;
}
