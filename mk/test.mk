# Builds and runs the tests.
TESTS := $(BUILD)/tests
UNIT_TESTS := $(patsubst tests/unit/%.c,$(TESTS)/%,$(sort $(wildcard tests/unit/test_*.c)))
TEST_PROGRAMS := $(patsubst tests/programs/%.c,$(TESTS)/%,$(wildcard tests/programs/*.c))
FAKES := $(if $(NVCC),$(patsubst tests/fakes/%.c,$(TESTS)/lib%.so,$(wildcard tests/fakes/*.c)))
PLUGINS := $(patsubst tests/plugins/%.c,$(TESTS)/plugin_%.so,$(wildcard tests/plugins/*.c))
TEST_CPPFLAGS := -Itests -DTESTS_BUILD_DIR='"$(TESTS)"'
COMPUTE_SANITIZER ?= $(or $(wildcard $(CUDA_ROOT)/bin/compute-sanitizer),compute-sanitizer)

TRACED := $(TESTS)/traced_conformance $(TESTS)/traced_library
RELEASED := $(TESTS)/released_plugin.so $(TESTS)/released_program

# Each is a target of its own, so that they run side by side. The longest come first.
RUN_UNIT := $(UNIT_TESTS:$(TESTS)/test_%=test/unit/%)
RUN_CLI := $(patsubst tests/cli/%.bats,test/cli/%,$(shell ls -S tests/cli/*.bats 2>/dev/null))
RUN_TESTS := test/conformance $(RUN_CLI) $(RUN_UNIT)

.PHONY: test $(RUN_TESTS) test-scipy test-install test-release gpu-tests test-gpu test-gpu-sanitized
$(RUN_TESTS) test-gpu: export SPBENCH := $(abspath $(BUILD)/spbench)
$(RUN_TESTS) test-gpu test-gpu-sanitized: export SPBENCH_TESTS := $(abspath $(TESTS))
$(RUN_TESTS): export SPBENCH_SANITIZED := $(SANITIZERS)

# Threads that spin would take the cores from the other tests.
$(RUN_TESTS) test-scipy: export OMP_WAIT_POLICY := passive

# A finding must not look like one of spbench's own exit codes, which tests expect.
$(RUN_TESTS): export ASAN_OPTIONS := exitcode=99:allocator_may_return_null=1:$(ASAN_OPTIONS)
$(RUN_TESTS): export UBSAN_OPTIONS := exitcode=99:print_stacktrace=1:$(UBSAN_OPTIONS)

test: $(RUN_TESTS)

test/conformance: $(TESTS)/conformance
	$< cpu

$(RUN_UNIT): test/unit/%: $(TESTS)/test_%
	$<

$(RUN_CLI): test/cli/%: $(BUILD)/spbench $(LIBRARIES) $(TESTS)/conformance $(TEST_PROGRAMS) \
		$(FAKES) $(PLUGINS)
	bats tests/cli/$*.bats

test/cli/library: $(TESTS)/library $(TESTS)/update_benchmark $(BUILD)/spbench.1 $(BUILD)/completion.bash
test/cli/released: $(RELEASED)
test/cli/cmake: $(if $(SANITIZERS),,stage)

test-scipy: $(BUILD)/spbench
	$(if $(SPBENCH_MATRICES),,$(error Set SPBENCH_MATRICES to a folder with an index.tsv))
	tests/scipy/compare.py $< $(SPBENCH_MATRICES)

test-install:
	tests/install/run.sh archive command python
	tests/install/run.sh git command python

test-release:
	.ci/release $(CHECKS)

gpu-tests: $(BUILD)/spbench $(TESTS)/conformance $(TEST_PROGRAMS) $(TESTS)/library \
	$(if $(NVCC),$(addprefix $(TESTS)/,cg_gpu warp_plugin.so gpu_mistakes.so old_cusparse.so) $(TRACED))

test-gpu: gpu-tests
	tests/gpu/run.sh

test-gpu-sanitized: $(TRACED)
	COMPUTE_SANITIZER=$(COMPUTE_SANITIZER) tests/gpu/sanitize.sh

$(TESTS)/%.c.o: override CPPFLAGS += $(TEST_CPPFLAGS)

$(UNIT_TESTS): $(TESTS)/%: $(TESTS)/unit/%.c.o $(SUPPORT) $(CORE) $(BUILD)/link.flags | $(FAKES)
	$(call show,link,$@)$(LINK) -lcmocka $(WRAPPED)

# The linker sends spbench's calls of these functions to failing_allocator.c.
ALLOCATOR := tests/allocation/failing_allocator.c
$(TESTS)/test_allocation $(TESTS)/test_allocation_compare: $(call objects,$(ALLOCATOR))
$(TESTS)/test_allocation $(TESTS)/test_allocation_compare: private WRAPPED = \
	$(shell sed -n 's/^WRAP.\([a-z_]*\),.*/-Wl,--wrap=\1/p' $(ALLOCATOR))

# The program has the name of its sources' folder, so its objects go into another.
CONFORMANCE := $(patsubst tests/conformance/%,$(TESTS)/suite/%.o,$(wildcard tests/conformance/*.c))
$(CONFORMANCE): $(TESTS)/suite/%.o: tests/conformance/% $(BUILD)/c.flags
	@mkdir -p $(@D)
	$(call show,cc,$@)$(COMPILE_C) -MMD -MP -c $< -o $@

$(TESTS)/conformance: $(CONFORMANCE) $(SUPPORT) $(CORE) $(BUILD)/link.flags
	$(call show,link,$@)$(LINK)

# The linker sends these programs' launches through launches.c. A shared library's would pass it by.
LAUNCHES := tests/gpu/launches.c
$(TESTS)/traced_conformance: $(CONFORMANCE) $(SUPPORT) $(CORE)
$(TESTS)/traced_library: $(patsubst tests/library/%,$(TESTS)/traced/%.o,$(wildcard tests/library/*.c)) \
	$(BUILD)/libspbench.a
$(TRACED): $(call objects,$(LAUNCHES)) $(BUILD)/link.flags
	$(call show,link,$@)$(LINK) $$(nm $(call objects,$(LAUNCHES)) | sed -n 's/.* __wrap_/-Wl,--wrap=/p')

$(TESTS)/traced/%.o: tests/library/% $(BUILD)/c.flags
	@mkdir -p $(@D)
	$(call show,cc,$@)$(COMPILE_C) -MMD -MP -c $< -o $@

$(TEST_PROGRAMS): $(TESTS)/%: $(TESTS)/programs/%.c.o $(SUPPORT) $(filter-out %/main.c.o,$(CLI)) \
		$(CORE) $(BUILD)/link.flags
	$(call show,link,$@)$(LINK)

$(FAKES): $(TESTS)/lib%.so: tests/fakes/%.c $(BUILD)/c.flags $(BUILD)/link.flags
	@mkdir -p $(@D)
	$(call show,cc,$@)$(COMPILE_C) $(TEST_CPPFLAGS) -MMD -MP -fPIC -shared $(LDFLAGS) $< -o $@ -Wl,-soname,libcusparse.so.12

$(PLUGINS): $(TESTS)/plugin_%.so: tests/plugins/%.c $(BUILD)/c.flags $(BUILD)/link.flags
	@mkdir -p $(@D)
	$(call show,cc,$@)$(COMPILE_C) -fvisibility=hidden -MMD -MP -shared $(LDFLAGS) $< -o $@ -lm -pthread

SHARED_LIBRARY = -L$(BUILD) -lspbench -Xlinker '-rpath=$$ORIGIN/..'

$(TESTS)/library: $(wildcard tests/library/*) $(BUILD)/libspbench.so | $(PLUGINS) \
		$(TESTS)/released_plugin.so
	@mkdir -p $(@D)
	$(call show,cc,$@)$(COMPILE_C) $(TEST_CPPFLAGS) $(LDFLAGS) $(filter %.c,$^) -o $@ $(SHARED_LIBRARY) $(CUDART) -lm

$(TESTS)/update_benchmark: benchmarks/update.c $(BUILD)/libspbench.so
	@mkdir -p $(@D)
	$(call show,cc,$@)$(COMPILE_C) $(LDFLAGS) $< -o $@ $(SHARED_LIBRARY) $(CUDART) -lm

$(TESTS)/released_plugin.so: tests/released/plugin.c src/spbench.h $(BUILD)/c.flags
	@mkdir -p $(@D)
	$(call show,cc,$@)$(COMPILE_C) $(LDFLAGS) -shared $< -o $@

$(TESTS)/released_program: tests/released/program.c $(BUILD)/libspbench.so
	@mkdir -p $(@D)
	$(call show,cc,$@)$(COMPILE_C) $(LDFLAGS) $< -o $@ $(SHARED_LIBRARY)

$(TESTS)/cg_gpu: examples/cg_gpu.cu examples/poisson.h $(BUILD)/libspbench.so
	@mkdir -p $(@D)
	$(call show,nvcc,$@)$(COMPILE_CUDA) $< -o $@ $(SHARED_LIBRARY)

$(TESTS)/old_cusparse.so: tests/gpu/old_cusparse.c $(BUILD)/c.flags
	@mkdir -p $(@D)
	$(call show,cc,$@)$(COMPILE_C) -shared $< -o $@ -L$(CUDA_LIBRARY_DIR) -l:libcusparse.so.12 -Wl,-rpath=$(CUDA_LIBRARY_DIR)

$(TESTS)/warp_plugin.so: examples/warp_plugin.cu
$(TESTS)/gpu_mistakes.so: tests/gpu/mistakes.cu
$(TESTS)/warp_plugin.so $(TESTS)/gpu_mistakes.so: src/spbench.h $(BUILD)/cuda.flags
	@mkdir -p $(@D)
	$(call show,nvcc,$@)$(COMPILE_CUDA) -shared $(filter %.cu,$^) -o $@
