#include "kernels/registry/shared_object.h"

#include "base/error.h"
#include "base/memory.h"
#include "kernels/registry/activity.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <fenv.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

/* glibc's handles are its link maps, which it chains in the order of loading. */
static struct link_map *first_plugin;

/* Loading what was built with -Ofast makes the thread flush subnormals, for the reference too. */
spb_status shared_object_open(const char *path, void **library, spb_error *error) {
    fenv_t environment;
    fegetenv(&environment);
    plugin_activity_begin("its constructors");
    *library = dlopen(path, RTLD_NOW);
    plugin_activity_end();
    fesetenv(&environment);
    if (!*library)
        return FAIL(error, SPB_BAD_INPUT, "cannot load it as a plug-in: %s", dlerror());
    if (!first_plugin)
        first_plugin = *library;
    return SPB_OK;
}

/* Whether the first file of that name on the search path is another than the loaded one. */
static bool finds_other_build(const Dl_serinfo *search, const char *loaded_path,
                              char path[PATH_MAX]) {
    const Dl_serpath *folders = search->dls_serpath;
    struct stat loaded, own;
    if (stat(loaded_path, &loaded) != 0)
        return false;
    for (unsigned i = 0; i < search->dls_cnt; i++) {
        snprintf(path, PATH_MAX, "%s/%s", folders[i].dls_name, basename(loaded_path));
        if (stat(path, &own) == 0)
            return own.st_dev != loaded.st_dev || own.st_ino != loaded.st_ino;
    }
    return false;
}

/* The loader takes any loaded library of the right name, wherever the object would have looked. */
static spb_status check_dependencies(struct link_map *object, const struct link_map *plugin,
                                     spb_error *error) {
    Dl_serinfo size;
    char path[PATH_MAX];
    spb_status status = SPB_OK;
    dlinfo(object, RTLD_DI_SERINFOSIZE, &size);
    Dl_serinfo *search = memory_alloc(1, size.dls_size + sizeof size, error);
    if (!search)
        return SPB_NO_MEMORY;
    *search = size;
    dlinfo(object, RTLD_DI_SERINFO, search);
    for (struct link_map *earlier = first_plugin; earlier && earlier != plugin;
         earlier = earlier->l_next) {
        /* Only a library that was loaded by its bare name answers to that name. */
        void *namesake = dlopen(basename(earlier->l_name), RTLD_LAZY | RTLD_NOLOAD);
        if (namesake == earlier && finds_other_build(search, earlier->l_name, path))
            status = FAIL(error, SPB_BAD_INPUT,
                          "it would run %s in place of its own %s: link that library into each "
                          "plug-in statically, or give each build of it another name",
                          earlier->l_name, path);
        if (namesake)
            dlclose(namesake);
    }
    free(search);
    return status;
}

/* A process has one copy of a unique symbol, such as a static variable of a C++ template. */
static void weaken_unique_symbols(int file) {
    ElfW(Ehdr) header = {0};
    ElfW(Shdr) section;
    ElfW(Sym) symbol;
    if (pread(file, &header, sizeof header, 0) != sizeof header)
        return;
    for (int i = 0; i < header.e_shnum; i++) {
        off_t start = (off_t)(header.e_shoff + i * sizeof section);
        if (pread(file, &section, sizeof section, start) != sizeof section ||
            section.sh_type != SHT_DYNSYM)
            continue;
        for (off_t at = (off_t)section.sh_offset; at - section.sh_offset < section.sh_size &&
                                                  pread(file, &symbol, sizeof symbol, at) > 0;
             at += sizeof symbol) {
            if (ELF64_ST_BIND(symbol.st_info) != STB_GNU_UNIQUE)
                continue;
            symbol.st_info = ELF64_ST_INFO(STB_WEAK, ELF64_ST_TYPE(symbol.st_info));
            if (pwrite(file, &symbol, sizeof symbol, at) < 0)
                return;
        }
    }
}

/* The original has already loaded the libraries that the copy could not find from its own path. */
static spb_status open_copy(const char *path, void **instance, spb_error *error) {
    int original = open(path, O_RDONLY | O_CLOEXEC), copy = memfd_create("plug-in", MFD_CLOEXEC);
    ssize_t sent_bytes = 1;
    while (sent_bytes > 0)
        sent_bytes = sendfile(copy, original, NULL, INT_MAX);
    spb_status status = sent_bytes == 0
                            ? SPB_OK
                            : FAIL(error, SPB_UNAVAILABLE, "cannot copy it: %s", strerror(errno));
    if (original >= 0)
        close(original);
    if (status == SPB_OK) {
        char copy_path[PATH_MAX];
        snprintf(copy_path, sizeof copy_path, "/proc/%d/fd/%d", getpid(), copy);
        weaken_unique_symbols(copy);
        status = shared_object_open(copy_path, instance, error);
    }
    if (status != SPB_OK &&
        copy >= 0) /* A loaded copy stays open, so that no other gets its path. */
        close(copy);
    return status;
}

spb_status shared_object_isolate(void *library, void **instance, spb_error *error) {
    static bool is_first_taken;
    struct link_map *plugin = library;
    const char *path = plugin->l_name;
    *instance = library;
    if (plugin == first_plugin && !is_first_taken) {
        is_first_taken = true;
        return SPB_OK;
    }
    for (struct link_map *object = plugin; object; object = object->l_next)
        RETURN_IF_FAILED(check_dependencies(object, plugin, error));
    return open_copy(path, instance, error);
}
