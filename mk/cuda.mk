# Finds the CUDA toolkit and chooses the GPU architectures. An empty NVCC means CPU-only.
ifeq ($(origin NVCC),undefined)
NVCC := $(firstword $(shell command -v nvcc) \
	$(wildcard $(addsuffix /bin/nvcc,$(CUDA_HOME) /usr/local/cuda)))
endif

ifneq ($(NVCC),)
NVCC_PATH := $(realpath $(shell command -v $(NVCC)))
ifeq ($(NVCC_PATH),)
$(error NVCC=$(NVCC) is not a program; an empty NVCC= builds for the CPU only)
endif
CUDA_ROOT := $(abspath $(dir $(NVCC_PATH))..)

# The layouts of NVIDIA's installer and conda (targets/), of pip (lib/) and of Debian (lib/ARCH/).
cuda_folder = $(patsubst %/$(1),%,$(firstword $(wildcard $(patsubst %,$(CUDA_ROOT)/%/$(1),$(2)))))
CPU := $(shell uname -m)
CUDA_TARGETS := targets/$(CPU)-linux targets/sbsa-linux .
CUDA_INCLUDE_DIR := $(abspath $(call cuda_folder,cusparse.h,$(CUDA_TARGETS:=/include)))
CUDA_LIBRARY_DIR := $(abspath \
	$(call cuda_folder,libcudart_static.a,$(CUDA_TARGETS:=/lib) lib64 lib/$(CPU)-linux-gnu))
ifeq ($(and $(CUDA_INCLUDE_DIR),$(CUDA_LIBRARY_DIR)),)
$(error The CUDA toolkit in $(CUDA_ROOT) lacks cusparse.h or libcudart_static.a. Install them, \
	name the toolkit's folder with CUDA_ROOT=, or build for the CPU only with NVCC=)
endif

# The kernels use __match_any_sync, which came with Volta.
BEFORE_VOLTA := 3% 5% 6%

# The GPUs that are present, as far as this nvcc knows them. A build that may go to other machines
# also serves the A100 and the H100.
ifeq ($(origin GPU_ARCHS),undefined)
GPUS_PRESENT := $(shell nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null | tr -d .)
GPU_ARCHS := $(shell printf '%s\n' \
	$(if $(GPUS_PRESENT),$(filter $(patsubst sm_%,%,$(shell $(NVCC) --list-gpu-code)), \
		$(filter-out $(BEFORE_VOLTA),$(GPUS_PRESENT)))) \
	$(if $(filter 1,$(PORTABLE))$(filter install install-library install-petsc,$(GOALS)),80 90) | sort -nu)
endif

ifneq ($(filter $(BEFORE_VOLTA),$(GPU_ARCHS)),)
$(error GPU_ARCHS=$(GPU_ARCHS): spbench needs compute capability 70, a V100, or later)
endif
ifneq ($(filter $(BEFORE_VOLTA),$(GPUS_PRESENT)),)
$(warning A GPU of this machine is left out: spbench needs compute capability 70, a V100, or later)
endif
ifneq ($(filter 70 72,$(filter-out $(GPU_ARCHS),$(GPUS_PRESENT))),)
$(warning The Volta GPU of this machine is left out: this nvcc has dropped it, but CUDA 12 has not)
endif

ifneq ($(GPU_ARCHS),)
GENCODE := $(foreach arch,$(GPU_ARCHS),-gencode=arch=compute_$(arch),code=sm_$(arch)) \
	$(foreach arch,$(lastword $(GPU_ARCHS)),-gencode=arch=compute_$(arch),code=compute_$(arch))
else
# Compiled only once: an A100 runs the PTX, and the H100's code is assembled from it.
GENCODE := -gencode=arch=compute_80,code=sm_90 -gencode=arch=compute_80,code=compute_80
endif

# nvcc spends over a second on its own headers, so it compiles each of these folders of src/ as one
# file, but for the subfolders that are listed themselves. The slowest come first.
CUDA_FAMILIES := kernels/cuda/spmm/tile device kernels/cuda/spgemm kernels/cuda/spmv/patch kernels/cuda/spmv \
	kernels/cuda/spmv/block kernels/cuda/spmv/tile kernels/cuda/spmm kernels/cuda
family_sources = $(filter-out $(foreach inner,$(filter $(1)/%,$(CUDA_FAMILIES)),src/$(inner)/%), \
	$(filter %.cu,$(filter src/$(1)/%,$(SOURCES))))

# -O applies only to the host's code, which just launches kernels.
NVCCFLAGS ?= -O1
# Debian's nvcc brings an older host compiler of its own; only the user's CXX overrides that.
DEBIAN_HOST := $(if $(filter default file,$(origin CXX)),$(CUDA_ROOT)/lib/nvidia-cuda-toolkit/bin/g++)
NVCC_HOST := $(or $(wildcard $(DEBIAN_HOST)),$(lastword $(filter-out -%,$(CXX))))
CUDA_WERROR := --Werror=all-warnings -Xcompiler=-Werror
COMPILE_CUDA = $(CCACHE_CUDA) $(NVCC) -std=c++17 -Isrc -DSPB_HAVE_CUDA $(GENCODE) -ccbin=$(NVCC_HOST) \
	$(addprefix -Xcompiler=,-Wall -Wextra -fPIC -fno-gnu-unique $(DEPS_INCLUDES)) \
	$(if $(filter 1,$(WERROR)),$(CUDA_WERROR)) $(NVCCFLAGS)

# Naming /usr/include with -isystem would break the C++ library's #include_next.
override CPPFLAGS += -DSPB_HAVE_CUDA -DSPB_CUDA_LIBRARY_DIR='"$(CUDA_LIBRARY_DIR)"' \
	$(addprefix -isystem ,$(filter-out /usr/include,$(CUDA_INCLUDE_DIR)))
CUDART := $(CUDA_LIBRARY_DIR)/libcudart_static.a -lrt
LIBS += $(CUDART)
endif
