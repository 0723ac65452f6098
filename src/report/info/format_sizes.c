#include "base/error.h"
#include "base/memory.h"
#include "matrix/formats/bsr.h"
#include "matrix/formats/converter.h"
#include "report/info/info.h"

#include <math.h>

enum { LARGEST_AUTO_BLOCK = 16, UNBLOCKED_FORMATS = 3 };

static spb_status add_size(const spb_matrix *csr, spb_format format, int64_t block,
                           matrix_info *info, spb_error *error) {
    spb_matrix shape;
    RETURN_IF_FAILED(
        converted_shape(csr, (format_spec){.format = format, .block = block}, &shape, error));
    if (index_for(shape.stored) == SPB_I64 && format == SPB_SELL)
        shape.index = SPB_I64;
    info->sizes[info->size_count++] =
        (format_size){.type = csr->type,
                      .format = format,
                      .block = block,
                      .bytes = matrix_bytes(&shape),
                      .fill = csr->nnz ? (double)shape.stored / (double)csr->nnz : NAN};
    return SPB_OK;
}

/* Only the pattern is read, so `csr` can claim any type. */
static spb_status add_type(spb_matrix csr, spb_type type, const settings *options,
                           matrix_info *info, spb_error *error) {
    csr.type = type;
    int64_t auto_block;
    RETURN_IF_FAILED(bsr_best_block(&csr, &auto_block, error));
    RETURN_IF_FAILED(add_size(&csr, SPB_CSR, 0, info, error));
    RETURN_IF_FAILED(add_size(&csr, SPB_CSC, 0, info, error));
    RETURN_IF_FAILED(add_size(&csr, SPB_COO, 0, info, error));
    for (int i = 0; i < options->slices.count; i++)
        RETURN_IF_FAILED(add_size(&csr, SPB_SELL, options->slices.items[i], info, error));
    for (int i = 0; i < options->blocks.count; i++) {
        int64_t request = options->blocks.items[i];
        int64_t last = request == BLOCK_AUTO ? LARGEST_AUTO_BLOCK : request;
        for (int64_t block = request == BLOCK_AUTO ? 2 : request; block <= last; block++) {
            RETURN_IF_FAILED(add_size(&csr, SPB_BSR, block, info, error));
            info->sizes[info->size_count - 1].is_auto_block = block == auto_block;
        }
    }
    return SPB_OK;
}

spb_status list_format_sizes(matrix_info *info, const spb_matrix *csr, const settings *options,
                             spb_error *error) {
    number_list own_type = {.count = 1, .items = {csr->type}};
    const number_list *types = options->types.count ? &options->types : &own_type;
    int64_t sizes_per_type =
        UNBLOCKED_FORMATS + options->slices.count + options->blocks.count + LARGEST_AUTO_BLOCK;
    RETURN_IF_FAILED(ALLOC(info->sizes, types->count * sizes_per_type, error));
    for (int i = 0; i < types->count; i++)
        RETURN_IF_FAILED(add_type(*csr, types->items[i], options, info, error));
    return SPB_OK;
}
