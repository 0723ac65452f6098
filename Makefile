# Targets and variables are described in docs/building.md.
.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:
.SUFFIXES:

ifeq ($(SANITIZE),1)
BUILD ?= build/sanitize
NVCC ?=
CFLAGS ?= -O1 -g
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
endif
BUILD ?= build
CFLAGS ?= -O2 -g
CXXFLAGS ?= $(CFLAGS)

override CPPFLAGS += -Isrc -D_GNU_SOURCE
WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion \
	$(if $(filter 1,$(WERROR)),-Werror)
HOST_FLAGS := $(WARNINGS) -fopenmp -fcx-limited-range -fPIC -fno-semantic-interposition $(SANITIZERS)

static = -Wl,-Bstatic $(1) -Wl,-Bdynamic
ifeq ($(PORTABLE),1)
LIBS := -static-libstdc++ -static-libgcc $(call static,-larchive -lbz2 -llzma -lzstd -ljansson -lz)
OPENMP := $(call static,-lgomp)
else
LIBS := -larchive -ljansson -lz
OPENMP := -fopenmp
endif

# These decide which tools there are, so they come before the rest of mk/.
TOOLCHAIN := mk/deps.mk mk/jobs.mk mk/cuda.mk mk/mmio.mk mk/matio.mk mk/find_petsc.mk
include $(TOOLCHAIN)

SOURCES := $(sort $(shell find src -name '*.c' -o -name '*.cpp' -o -name '*.cu'))
ifeq ($(NVCC),)
NEED_CUDA := %.cu $(addprefix src/,kernels/cuda/%.cpp \
	device/runtime/% device/convert/% device/cusparse/% kernels/cusparse/%)
SOURCES := $(filter-out $(NEED_CUDA),$(SOURCES))
else
SOURCES := $(filter-out src/device/none/%,$(SOURCES))
endif

objects = $(patsubst %,$(BUILD)/%.o,$(1))
CLI := $(call objects,$(filter src/cli/%,$(SOURCES)))
CUDA_OBJECTS := $(CUDA_FAMILIES:%=$(BUILD)/families/%.cu.o)
CORE := $(CUDA_OBJECTS) \
	$(call objects,$(call slowest_first,$(filter-out src/cli/% %.cu,$(SOURCES)))) $(LINKED_MMIO)
LIBRARIES := $(BUILD)/libspbench.a $(BUILD)/libspbench.so
SUPPORT := $(call objects,$(wildcard tests/support/*.c))

COMPILE_C = $(CCACHE) $(CC) -std=c11 $(CPPFLAGS) $(HOST_FLAGS) $(CFLAGS)
COMPILE_CXX = $(CCACHE) $(CXX) -std=c++17 -fno-gnu-unique $(CPPFLAGS) $(HOST_FLAGS) $(CXXFLAGS)
LINK = $(CXX) $(SANITIZERS) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o %.a,$^) $(LIBS) $(OPENMP) -pthread -ldl
VERSION := $(shell sed -n 's/^.define SPB_VERSION "\(.*\)"/\1/p' src/spbench.h)

include $(filter-out $(TOOLCHAIN),$(sort $(wildcard mk/*.mk)))

.PHONY: all cuda-objects run portable clean distclean FORCE
all: $(BUILD)/spbench $(LIBRARIES)

cuda-objects: $(CUDA_OBJECTS)

run: $(BUILD)/spbench
	$< matrices/example.mtx --format=bsr --block=8 --loops=100

portable:
	$(MAKE) PORTABLE=1 BUILD=$(BUILD)/portable

clean:
	rm -rf $(BUILD)

distclean: clean
	rm -rf .deps

$(BUILD)/spbench: $(BUILD)/library.o $(CLI) $(BUILD)/link.flags
	$(call show,link,$@)$(LINK)
	$(if $(NVCC),,@echo '$@ is CPU-only: it was built without nvcc.')

# A loop's speed depends on where in a cache line it lies, by up to 70%. With each function at the
# start of a line, a change to other code does not move it.
$(BUILD)/src/kernels/cpu/%.o $(BUILD)/src/kernels/ref/%.o: private COMPILE_C += -falign-functions=64
$(BUILD)/src/kernels/cpu/spmm/rows.c.o: private COMPILE_C += -ffp-contract=fast

$(BUILD)/%.c.o: %.c $(BUILD)/c.flags
	@mkdir -p $(@D)
	$(call show,cc,$<)$(COMPILE_C) -MMD -MP -c $< -o $@

$(BUILD)/%.cpp.o: %.cpp $(BUILD)/cxx.flags
	@mkdir -p $(@D)
	$(call show,c++,$<)$(COMPILE_CXX) -MMD -MP -c $< -o $@

$(BUILD)/%.cu.o: %.cu $(BUILD)/cuda.flags
	@mkdir -p $(@D)
	$(call show,nvcc,$<)$(COMPILE_CUDA) -MMD -MP -c $< -o $@

$(BUILD)/families/%.cu.o: $(BUILD)/families/%.cu $(BUILD)/cuda.flags
	$(call show,nvcc,src/$*)$(COMPILE_CUDA) -MMD -MP -c $< -o $@

# Each .flags file holds a command and is rewritten only when that changes, which rebuilds its users.
flags.c := $(COMPILE_C)
flags.cxx := $(COMPILE_CXX)
flags.cuda := $(COMPILE_CUDA)
flags.link := $(LINK) $(SOURCES)

write_if_changed = @mkdir -p $(@D); printf '%s\n' $(1) | cmp -s - $@ || printf '%s\n' $(1) >$@

$(BUILD)/%.flags: export COMMAND = $(flags.$*)
$(BUILD)/%.flags: FORCE
	$(call write_if_changed,"$$COMMAND")

$(BUILD)/families/%.cu: FORCE
	$(call write_if_changed,$(patsubst src/%,'#include "%"',$(call family_sources,$*)))

# Otherwise make would start on the C files while it waits for what nvcc needs.
$(BUILD)/c.flags $(BUILD)/cxx.flags: | $(BUILD)/cuda.flags $(CUDA_FAMILIES:%=$(BUILD)/families/%.cu)

# A folder with flags of its own holds another build.
OTHER_BUILDS := $(patsubst %/c.flags,%,$(wildcard $(BUILD)/*/c.flags))
-include $(shell find $(BUILD) $(OTHER_BUILDS:%=-path % -prune -o) -name '*.d' -print 2>/dev/null)
