/* Tells what a path says of a file. Endings count in any letter case. */
#ifndef IO_FILE_NAME_H
#define IO_FILE_NAME_H

#include "io/text/fields.h"

/* A path has the form "a/folder/stem.ending.gz", of which any part may be empty. */
typedef struct {
    span folder, stem, ending, compressor;
} file_name;

file_name file_name_of(const char *path);

bool name_is_archive(const file_name *name);

/* The endings .txt, .csv and .tsv say nothing of the format. */
bool name_is_any_text(const file_name *name);

/* A hidden name starts with a dot, as do the ._Name.mtx that macOS adds to archives. */
bool name_is_hidden(const file_name *name);

bool name_is_documentation(const file_name *name);

/* The SuiteSparse collection calls a matrix Name/Name.*. */
bool name_matches_folder(const file_name *name);

/* The collection calls right-hand sides, coordinates and the like Name/Name_*. */
bool name_extends_folder(const file_name *name);

#endif
