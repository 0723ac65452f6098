#include "report/info/format_sizes.h"

#include "base/error.h"
#include "base/memory.h"
#include "matrix/formats/bsr.h"
#include "matrix/formats/converter.h"

#include <math.h>

enum { LARGEST_AUTO_BLOCK = 16, UNBLOCKED_FORMATS = 3 };

static spb_status add_size(const spb_matrix *csr, spb_format format, int64_t block,
                           format_sizes *sizes, spb_error *error) {
    spb_matrix shape;
    RETURN_IF_FAILED(
        converted_shape(csr, (format_spec){.format = format, .block = block}, &shape, error));
    if (index_for(shape.stored) == SPB_I64 && format == SPB_SELL)
        shape.index = SPB_I64;
    sizes->items[sizes->count++] =
        (format_size){.type = csr->type,
                      .format = format,
                      .block = block,
                      .bytes = matrix_bytes(&shape),
                      .fill = csr->nnz ? (double)shape.stored / (double)csr->nnz : NAN};
    return SPB_OK;
}

/* Only the pattern is read, so `csr` can claim any type. */
static spb_status add_type(spb_matrix csr, spb_type type, const settings *wanted,
                           format_sizes *sizes, spb_error *error) {
    csr.type = type;
    int64_t best;
    RETURN_IF_FAILED(bsr_best_block(&csr, &best, error));
    RETURN_IF_FAILED(add_size(&csr, SPB_CSR, 0, sizes, error));
    RETURN_IF_FAILED(add_size(&csr, SPB_CSC, 0, sizes, error));
    RETURN_IF_FAILED(add_size(&csr, SPB_COO, 0, sizes, error));
    for (int i = 0; i < wanted->slices.count; i++)
        RETURN_IF_FAILED(add_size(&csr, SPB_SELL, wanted->slices.items[i], sizes, error));
    for (int i = 0; i < wanted->blocks.count; i++) {
        int64_t asked = wanted->blocks.items[i];
        int64_t last = asked == BLOCK_AUTO ? LARGEST_AUTO_BLOCK : asked;
        for (int64_t block = asked == BLOCK_AUTO ? 2 : asked; block <= last; block++) {
            RETURN_IF_FAILED(add_size(&csr, SPB_BSR, block, sizes, error));
            sizes->items[sizes->count - 1].is_auto_block = block == best;
        }
    }
    return SPB_OK;
}

spb_status format_sizes_list(const spb_matrix *csr, const settings *wanted, format_sizes *sizes,
                             spb_error *error) {
    number_list natural = {.count = 1, .items = {csr->type}};
    const number_list *types = wanted->types.count ? &wanted->types : &natural;
    int64_t most =
        UNBLOCKED_FORMATS + wanted->slices.count + wanted->blocks.count + LARGEST_AUTO_BLOCK;
    sizes->count = 0;
    RETURN_IF_FAILED(ALLOC(sizes->items, types->count * most, error));
    for (int i = 0; i < types->count; i++)
        RETURN_IF_FAILED(add_type(*csr, types->items[i], wanted, sizes, error));
    return SPB_OK;
}
