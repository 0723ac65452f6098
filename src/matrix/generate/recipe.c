#include "matrix/generate/patterns.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/text.h"

#include <stddef.h>
#include <stdio.h>
#include <string.h>

#define LARGEST (INT64_C(1) << 48)
#define AT(member) offsetof(recipe, member)

typedef struct {
    recipe_kind kind;
    const char *name;
    enum { OPTIONAL, REQUIRED } presence;
    size_t offset;
    int64_t least, most;
} parameter;

static const char *const kind_names[] = {"grid", "rmat", "uniform", "arrow", "dense", NULL};

static const parameter parameters[] = {
    {RECIPE_GRID, "n", REQUIRED, AT(extent), 1, LARGEST},
    {RECIPE_GRID, "points", OPTIONAL, AT(points), 7, 27},
    {RECIPE_GRID, "dof", OPTIONAL, AT(dof), 1, LARGEST},
    {RECIPE_GRID, "keep", OPTIONAL, AT(keep), 0, 1},
    {RECIPE_RMAT, "scale", REQUIRED, AT(scale), 0, 48},
    {RECIPE_RMAT, "degree", REQUIRED, AT(degree), 0, LARGEST},
    {RECIPE_UNIFORM, "rows", REQUIRED, AT(rows), 1, LARGEST},
    {RECIPE_UNIFORM, "cols", REQUIRED, AT(cols), 1, LARGEST},
    {RECIPE_UNIFORM, "degree", REQUIRED, AT(degree), 0, LARGEST},
    {RECIPE_ARROW, "n", REQUIRED, AT(n), 1, LARGEST},
    {RECIPE_ARROW, "width", REQUIRED, AT(width), 0, LARGEST},
    {RECIPE_DENSE, "n", REQUIRED, AT(n), 1, LARGEST},
};

static spb_status parse_extent(char *text, int64_t extent[3], spb_error *error) {
    for (int axis = 0; axis < 3; axis++) {
        if (!text)
            return FAIL(error, SPB_BAD_INPUT, "give three sizes, as in 64x64x1");
        RETURN_IF_FAILED(text_to_integer(strsep(&text, "x"), 1, LARGEST, &extent[axis], error));
    }
    return text ? FAIL(error, SPB_BAD_INPUT, "a grid has three sizes, as in 64x64x1") : SPB_OK;
}

static spb_status parse_value(const parameter *row, char *text, recipe *generator,
                              spb_error *error) {
    if (row->offset == AT(extent))
        return parse_extent(text, generator->extent, error);
    if (row->offset == AT(keep))
        return text_to_real(text, 0, 1, &generator->keep, error);
    if (row->offset == AT(points)) {
        int choice;
        RETURN_IF_FAILED(text_to_choice(text, (const char *[]){"7", "27", NULL}, &choice, error));
        generator->points = choice ? 27 : 7;
        return SPB_OK;
    }
    int64_t *value = (int64_t *)((char *)generator + row->offset);
    return text_to_integer(text, row->least, row->most, value, error);
}

static spb_status parse_setting(char *setting, recipe *generator, bool *is_given,
                                spb_error *error) {
    const char *name = strsep(&setting, "="), *names[COUNT_OF(parameters)] = {0};
    int first = 0, choice;
    while (parameters[first].kind != generator->kind)
        first++;
    for (int i = first; i < COUNT_OF(parameters) && parameters[i].kind == generator->kind; i++)
        names[i - first] = parameters[i].name;
    RETURN_IF_FAILED(text_to_choice(name, names, &choice, error));
    if (!setting)
        return FAIL(error, SPB_BAD_INPUT, "%s needs a value", name);
    if (is_given[first + choice])
        return FAIL(error, SPB_BAD_INPUT, "%s is given twice", name);
    is_given[first + choice] = true;
    spb_status status = parse_value(&parameters[first + choice], setting, generator, error);
    if (status != SPB_OK)
        error_prefix(error, "%s", name);
    return status;
}

spb_status recipe_parse(const char *description, recipe *generator, spb_error *error) {
    char copy[256], *rest = copy;
    if (snprintf(copy, sizeof copy, "%s", description) >= (int)sizeof copy)
        return FAIL(error, SPB_BAD_INPUT, "the description is too long");
    int kind;
    RETURN_IF_FAILED(text_to_choice(strsep(&rest, ","), kind_names, &kind, error));
    *generator = (recipe){.kind = (recipe_kind)kind, .points = 7, .dof = 1, .keep = 1};

    bool is_given[COUNT_OF(parameters)] = {0};
    while (rest)
        RETURN_IF_FAILED(parse_setting(strsep(&rest, ","), generator, is_given, error));
    for (int i = 0; i < COUNT_OF(parameters); i++)
        if (parameters[i].kind == generator->kind && parameters[i].presence == REQUIRED &&
            !is_given[i])
            return FAIL(error, SPB_BAD_INPUT, "%s needs %s=", kind_names[kind], parameters[i].name);
    return SPB_OK;
}
