# Checks and formats the sources. Each file's check is its own target, so `make -j -k lint` works.
find_files = $(sort $(shell find $(wildcard src tests benchmarks scripts examples packaging python petsc) \
	-type f \( $(1) \)))
C_FAMILY = $(call find_files,-name '*.[ch]' -o -name '*.[ch]pp' -o -name '*.cu' -o -name '*.cuh')
SHELL_FILES = $(call find_files,-name '*.sh' -o -name '*.bash' -o -name '*.bats') \
	$(wildcard .ci/* scripts/*.slurm)
PYTHON_FILES = $(call find_files,-name '*.py') setup.py
PYTHON_SOURCES = $(filter-out tests/%,$(PYTHON_FILES))

LINT_SOURCES := $(sort $(SOURCES) $(wildcard src/device/none/*.c) \
	$(filter-out src/% tests/nvml/prototypes.c $(if $(NVCC),,tests/fakes/% tests/gpu/%) $(if $(MKLROOT),,examples/mkl_plugin.c) \
		$(if $(PETSC_VERSION),,$(PETSC_USERS)), \
		$(call find_files,-name '*.c' $(if $(NVCC),-o -name '*.cu'))))
LINT_C := $(addprefix lint/,$(filter %.c,$(LINT_SOURCES)))
LINT_CXX := $(addprefix lint/,$(filter %.cpp,$(LINT_SOURCES)))
LINT_CUDA := $(addprefix lint/,$(filter %.cu,$(LINT_SOURCES)))

.PHONY: format lint lint-c lint-format lint-shell lint-python lint-workflows $(LINT_C) $(LINT_CXX) $(LINT_CUDA)
lint: lint-format lint-shell lint-python lint-workflows lint-c $(LINT_CUDA)
	$(if $(NVCC),,@echo 'Without nvcc, only the layout of the GPU sources was checked.')

lint-c: $(LINT_C) $(LINT_CXX)

format:
	@clang-format -i $(C_FAMILY)
	$(if $(PYTHON_FILES),ruff format $(PYTHON_FILES))

lint-format:
	@echo clang-format
	@clang-format --dry-run --Werror $(C_FAMILY)

lint-shell:
	$(if $(strip $(SHELL_FILES)),shellcheck --external-sources $(SHELL_FILES))

lint-python:
	$(if $(PYTHON_FILES),ruff check $(PYTHON_FILES))
	$(if $(PYTHON_FILES),ruff format --check $(PYTHON_FILES))
	$(if $(PYTHON_SOURCES),mypy --strict $(PYTHON_SOURCES))

# A self-hosted runner may have any label.
ACTIONLINT ?= $(or $(wildcard .deps/actionlint/bin/actionlint),actionlint)
lint-workflows:
	$(ACTIONLINT) -ignore 'label "gpu" is unknown' examples/github-ci.yml examples/gpu-ci.yml

# How many states the static analyzer explores in a function. Its own default is 225000.
TIDY_FLAGS := -fopenmp -fno-caret-diagnostics \
	$(if $(ANALYZER_NODES),-Xclang -analyzer-config -Xclang max-nodes=$(ANALYZER_NODES))

lint/examples/mkl_plugin.c: private override CPPFLAGS += -isystem $(MKLROOT)/include
$(addprefix lint/,$(PETSC_USERS)): private override CPPFLAGS += $(PETSC_INCLUDES)
$(LINT_C): lint/%:
	$(call show,tidy,$*)$(COMPILE_C) $(TEST_CPPFLAGS) -Werror -fsyntax-only $*
	@clang-tidy --quiet $* -- -std=c11 $(CPPFLAGS) $(TEST_CPPFLAGS) $(TIDY_FLAGS)

$(LINT_CXX): lint/%:
	$(call show,tidy,$*)$(COMPILE_CXX) -Werror -fsyntax-only $*
	@clang-tidy --quiet $* -- -std=c++17 $(CPPFLAGS) $(TIDY_FLAGS)

# With WERROR=1, the build itself is nvcc's check of src/.
ifeq ($(WERROR),1)
$(filter lint/src/%,$(LINT_CUDA)): $(CUDA_OBJECTS)
$(filter-out lint/src/%,$(LINT_CUDA)): lint/%: $(BUILD)/%.o
else
$(LINT_CUDA): lint/%:
	@mkdir -p $(BUILD)/$(@D)
	$(call show,nvcc,$*)$(COMPILE_CUDA) $(CUDA_WERROR) -c $* -o $(BUILD)/$@.o
endif
