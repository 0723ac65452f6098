BUILD ?= build
NVCC ?= $(shell command -v nvcc)
CFLAGS ?= -O2 -g
CXXFLAGS ?= $(CFLAGS)
GPU_ARCH ?= -gencode=arch=compute_90,code=sm_90

override CPPFLAGS += -Isrc -D_GNU_SOURCE -MMD -MP
WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion
HOST_FLAGS := $(WARNINGS) -fopenmp -fcx-limited-range
LIBS := -larchive -ljansson -lz -lstdc++ -lm -ldl

SOURCES := $(shell find src -name '*.c' -o -name '*.cpp' -o -name '*.cu')
GPU_SOURCES := $(filter src/device/% src/kernels/cuda/% src/kernels/cusparse/%,$(SOURCES))
ifeq ($(NVCC),)
SOURCES := $(filter-out $(GPU_SOURCES),$(SOURCES)) $(wildcard src/device/absent.c)
else
SOURCES := $(filter-out src/device/absent.c,$(SOURCES))
CUDA_ROOT := $(abspath $(dir $(NVCC))..)
override CPPFLAGS += -DSPB_HAVE_CUDA -isystem $(CUDA_ROOT)/include
LIBS += -L$(CUDA_ROOT)/lib64 -lcudart_static -lrt -lpthread
endif

objects = $(patsubst %,$(BUILD)/%.o,$(1))
CLI := $(call objects,$(filter src/cli/%,$(SOURCES)))
CORE := $(call objects,$(filter-out src/cli/%,$(SOURCES)))
SUPPORT := $(call objects,$(wildcard tests/support/*.c))
LINK = $(CC) $(CFLAGS) $(LDFLAGS) -fopenmp -o $@ $^ $(LIBS)

$(BUILD)/spbench: $(CLI) $(CORE)
	$(LINK)

$(BUILD)/tests/test_%: $(BUILD)/tests/unit/test_%.c.o $(SUPPORT) $(CORE)
	$(LINK) -lcmocka

$(BUILD)/tests/conformance: $(call objects,$(wildcard tests/conformance/*.c)) $(SUPPORT) $(CORE)
	$(LINK)

$(BUILD)/tests/%.c.o: override CPPFLAGS += -Itests

$(BUILD)/%.c.o: %.c
	@mkdir -p $(@D)
	$(CC) -std=c11 $(CPPFLAGS) $(HOST_FLAGS) $(CFLAGS) -c $< -o $@

$(BUILD)/%.cpp.o: %.cpp
	@mkdir -p $(@D)
	$(CXX) -std=c++17 $(CPPFLAGS) $(HOST_FLAGS) $(CXXFLAGS) -c $< -o $@

$(BUILD)/%.cu.o: %.cu
	@mkdir -p $(@D)
	$(NVCC) -std=c++17 -O3 -lineinfo $(GPU_ARCH) -Isrc -MMD -MP -c $< -o $@

.SECONDARY:
-include $(shell find $(BUILD) -name '*.d' 2>/dev/null)
