#include "kernels/cuda/layout/coding.cuh"

Codebook allocate_with_codebook(const matrix_survey &survey, Arena &memory) {
    const packing &values = survey.values;
    Codebook book = {values.coding,
                     survey.type,
                     values.dictionary[0],
                     {},
                     nullptr,
                     nullptr,
                     values.coding == plain_coding(&survey)};
    value_set(book.type, &book.one, 0, {1, 0});
    if (book.coding != CODING_DICTIONARY) {
        memory.allocate();
        return book;
    }
    value_bits dictionary[DICTIONARY_SIZE + 1] = {};
    uint8_t cells[Codebook::CELLS];
    memset(cells, Codebook::CODE_OF_ONE, sizeof cells);
    for (int code = 0; code < values.dictionary_size; code++) {
        dictionary[code] = values.dictionary[code];
        unsigned cell = Codebook::first_cell(dictionary[code]);
        while (cells[cell] != Codebook::CODE_OF_ONE)
            cell = (cell + 1) % Codebook::CELLS;
        cells[cell] = uint8_t(code);
    }
    dictionary[Codebook::CODE_OF_ONE] = book.one;
    memory.reserve(book.dictionary, DICTIONARY_SIZE + 1);
    book.cells = memory.allocate<uint8_t>(Codebook::CELLS);
    CHECKED(gpu_copy, book.dictionary, dictionary, sizeof dictionary);
    CHECKED(gpu_copy, book.cells, cells, sizeof cells);
    return book;
}
