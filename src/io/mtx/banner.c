#include "io/mtx/mtx.h"

#include "base/error.h"

#include <stddef.h>

typedef struct {
    const char *word;
    int meaning;
} keyword;

/* A word of the banner has `keywords` that end with NULL, and that `choices` need not all show. */
typedef struct {
    const char *role, *choices;
    const keyword *keywords;
} banner_word;

static const keyword objects[] = {{"matrix", 0}, {NULL, 0}};
static const keyword formats[] = {{"coordinate", false}, {"array", true}, {NULL, 0}};
static const keyword value_fields[] = {{"real", FIELD_REAL},
                                       {"double", FIELD_REAL},
                                       {"float", FIELD_REAL},
                                       {"integer", FIELD_INTEGER},
                                       {"unsigned-integer", FIELD_INTEGER},
                                       {"complex", FIELD_COMPLEX},
                                       {"pattern", FIELD_PATTERN},
                                       {NULL, 0}};
static const keyword symmetries[] = {{"symmetric", SYMMETRIC},
                                     {"skew-symmetric", SKEW_SYMMETRIC},
                                     {"hermitian", HERMITIAN},
                                     {"general", GENERAL},
                                     {NULL, 0}};

enum { OBJECT, FORMAT, FIELD, SYMMETRY, WORDS };

static const banner_word words[WORDS] = {
    [OBJECT] = {"object", "matrix; a vector is a matrix with one column", objects},
    [FORMAT] = {"format", "coordinate or array", formats},
    [FIELD] = {"field", "real, integer, complex or pattern", value_fields},
    [SYMMETRY] = {"symmetry", "general, symmetric, skew-symmetric or hermitian", symmetries},
};

const char *symmetry_name(symmetry_kind symmetry) {
    return symmetry == GENERAL ? "general" : symmetries[symmetry].word;
}

bool is_banner(span line) {
    fields line_words = fields_of_text(line_trimmed(line));
    /* Writers get printf's "%%" wrong both ways, but a comment may start with the name as well. */
    return span_is(line_words.at[0], "%%MatrixMarket") ||
           span_is(line_words.at[0], "%%%%MatrixMarket") ||
           (span_is(line_words.at[0], "%MatrixMarket") && span_is(line_words.at[1], "matrix"));
}

static const keyword *find_keyword(span text, const keyword *candidate) {
    while (candidate->word && !span_is(text, candidate->word))
        candidate++;
    return candidate->word ? candidate : NULL;
}

static spb_status parse_word(span text, const banner_word *word, int *meaning, spb_error *error) {
    const keyword *match = find_keyword(text, word->keywords);
    if (span_length(text) == 0)
        return FAIL(error, SPB_BAD_INPUT, "the banner lacks its %s: add %s", word->role,
                    word->choices);
    if (!match)
        return FAIL(error, SPB_BAD_INPUT, "the banner's %s is %s: it must be %s", word->role,
                    span_quoted(text).text, word->choices);
    *meaning = match->meaning;
    return SPB_OK;
}

spb_status banner_parse(span line, banner *kind, spb_error *error) {
    fields line_words = fields_of_text(line_trimmed(line));
    int meanings[WORDS];
    for (int i = 0; i < WORDS; i++)
        RETURN_IF_FAILED(parse_word(line_words.at[1 + i], &words[i], &meanings[i], error));
    *kind = (banner){
        .is_array = meanings[FORMAT], .field = meanings[FIELD], .symmetry = meanings[SYMMETRY]};
    if (find_keyword(line_words.at[1 + WORDS], symmetries))
        return FAIL(error, SPB_BAD_INPUT, "the banner names two symmetries");
    if (kind->field == FIELD_PATTERN && kind->is_array)
        return FAIL(error, SPB_BAD_INPUT, "an array cannot be a pattern");
    if (kind->field == FIELD_PATTERN && kind->symmetry == SKEW_SYMMETRIC)
        return FAIL(error, SPB_BAD_INPUT, "a pattern has no signs, so it cannot be skew-symmetric");
    return SPB_OK;
}
