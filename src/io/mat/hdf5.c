/*
 * Version 7.3 is HDF5, in which function handles and some objects are groups. libmatio cannot get
 * past such a group, so it is given a copy of the file in which each is an empty struct.
 */
#include "io/mat/mat.h"

#ifdef SPB_HAVE_MATIO

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <unistd.h>

/* These follow the interface of HDF5 1.10 and later, whose headers libmatio does not need. */
typedef int64_t hdf5_id;
typedef int member_visitor(hdf5_id parent, const char *name, void *context);
enum { DEFAULTS = 0, READ_ONLY = 0, READ_WRITE = 1, GROUP_ID = 2, STRING_TYPE = 3, SCALAR = 0 };
enum { BY_NAME = 0, RISING = 0 };

/* clang-format off */
#define EACH_HDF5_FUNCTION(X) \
    X(hdf5_id, H5Fopen, const char *path, unsigned mode, hdf5_id access) \
    X(hdf5_id, H5Oopen, hdf5_id parent, const char *name, hdf5_id access) \
    X(int, H5Giterate, hdf5_id group, const char *name, int *start, member_visitor *, void *) \
    X(int, H5Ldelete_by_idx, hdf5_id group, const char *name, int key, int order, uint64_t at, \
      hdf5_id access) \
    X(int, H5Aexists, hdf5_id object, const char *name) \
    X(int, H5Adelete, hdf5_id object, const char *name) \
    X(hdf5_id, H5Acreate2, hdf5_id object, const char *name, hdf5_id type, hdf5_id space, \
      hdf5_id creation, hdf5_id access) \
    X(int, H5Awrite, hdf5_id attribute, hdf5_id type, const void *value) \
    X(hdf5_id, H5Tcreate, int kind, size_t size) \
    X(hdf5_id, H5Screate, int kind) \
    X(int, H5Iget_type, hdf5_id id) \
    X(int, H5Idec_ref, hdf5_id id)
/* clang-format on */

// NOLINTNEXTLINE(bugprone-macro-parentheses): the macro is a declaration
#define HDF5_POINTER(result, name, ...) result (*name)(__VA_ARGS__);
static struct { EACH_HDF5_FUNCTION(HDF5_POINTER) } hdf5;

static bool find_functions(void) {
    bool has_all = true;
#define FIND(result, name, ...)                                                                    \
    has_all = has_all && (hdf5.name = (__typeof__(hdf5.name))matio_symbol(#name));
    EACH_HDF5_FUNCTION(FIND)
    return has_all;
}

static void make_empty_struct(hdf5_id group) {
    while (hdf5.H5Ldelete_by_idx(group, ".", BY_NAME, RISING, 0, DEFAULTS) >= 0)
        continue;
    hdf5.H5Adelete(group, "MATLAB_fields");
    hdf5.H5Adelete(group, "MATLAB_class");
    hdf5_id type = hdf5.H5Tcreate(STRING_TYPE, sizeof "struct"), space = hdf5.H5Screate(SCALAR);
    hdf5_id attribute = hdf5.H5Acreate2(group, "MATLAB_class", type, space, DEFAULTS, DEFAULTS);
    hdf5.H5Awrite(attribute, type, "struct");
    hdf5.H5Idec_ref(attribute);
    hdf5.H5Idec_ref(space);
    hdf5.H5Idec_ref(type);
}

typedef struct {
    bool empties_objects;
    int depth, object_count;
} object_search;

/* A sound file has no cycle of groups. One that has ends the search with a result of 1. */
static int visit_member(hdf5_id parent, const char *name, void *context) {
    enum { DEEPEST_GROUP = 64 };
    object_search *search = context;
    int result = ++search->depth > DEEPEST_GROUP;
    hdf5_id member = hdf5.H5Oopen(parent, name, DEFAULTS);
    bool is_group = hdf5.H5Iget_type(member) == GROUP_ID;
    bool is_object = is_group && hdf5.H5Aexists(member, "MATLAB_object_decode") > 0;
    search->object_count += is_object;
    if (is_object && search->empties_objects)
        make_empty_struct(member);
    else if (is_group && !is_object && result == 0)
        result = hdf5.H5Giterate(member, ".", NULL, visit_member, search);
    hdf5.H5Idec_ref(member);
    search->depth--;
    return result;
}

/* A failure here is left for libmatio to meet and report. */
static int count_objects(const char *path, bool empties_objects) {
    object_search search = {.empties_objects = empties_objects};
    matio_lock();
    if (find_functions()) {
        hdf5_id file = hdf5.H5Fopen(path, empties_objects ? READ_WRITE : READ_ONLY, DEFAULTS);
        hdf5.H5Giterate(file, "/", NULL, visit_member, &search);
        hdf5.H5Idec_ref(file);
    }
    matio_unlock();
    return search.object_count;
}

spb_status mat_read_hdf5(const seekable_file *file, reading *job) {
    spb_status status = mat_read_variable(file->path, INT64_MAX, job);
    if (status != SPB_BAD_INPUT || job->loaded.matrix.values ||
        count_objects(file->path, false) == 0)
        return status;
    char path[PATH_MAX];
    const char *folder = getenv("TMPDIR");
    snprintf(path, sizeof path, "%s/spbench-XXXXXX", folder && *folder ? folder : P_tmpdir);
    int copy = mkostemp(path, O_CLOEXEC);
    off_t offset = 0;
    while (copy >= 0 && sendfile(copy, file->descriptor, &offset, INT_MAX) > 0)
        continue;
    if (offset < file->size)
        TRY(FAIL(&job->why.error, SPB_CANNOT_WRITE, "cannot copy it to %s: %s; set TMPDIR", path,
                 strerror(errno)));
    count_objects(path, true);
    TRY(mat_read_variable(path, INT64_MAX, job));
done:
    if (copy >= 0) {
        close(copy);
        unlink(path);
    }
    return status;
}

#endif
