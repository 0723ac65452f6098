# Builds and runs the tests.
TESTS := $(BUILD)/tests
UNIT_TESTS := $(patsubst tests/unit/%.c,$(TESTS)/%,$(sort $(wildcard tests/unit/test_*.c)))
TEST_PROGRAMS := $(patsubst tests/programs/%.c,$(TESTS)/%,$(wildcard tests/programs/*.c))
FAKES := $(if $(NVCC),$(patsubst tests/fakes/%.c,$(TESTS)/lib%.so,$(wildcard tests/fakes/*.c)))
TEST_CPPFLAGS := -Itests -DTESTS_BUILD_DIR='"$(TESTS)"'
COMPUTE_SANITIZER ?= $(or $(wildcard $(CUDA_ROOT)/bin/compute-sanitizer),compute-sanitizer)

.PHONY: test test-scipy test-gpu test-gpu-sanitized
test test-gpu: export SPBENCH := $(abspath $(BUILD)/spbench)
test test-gpu: export SPBENCH_TESTS := $(abspath $(TESTS))

# A finding must not look like one of spbench's own exit codes, which tests expect.
test: export ASAN_OPTIONS := exitcode=99:allocator_may_return_null=1:$(ASAN_OPTIONS)
test: export UBSAN_OPTIONS := exitcode=99:print_stacktrace=1:$(UBSAN_OPTIONS)

test: $(BUILD)/spbench $(UNIT_TESTS) $(TESTS)/conformance $(TEST_PROGRAMS) $(FAKES)
	@status=0; for test in $(UNIT_TESTS); do echo $$test; $$test || status=1; done; exit $$status
	$(TESTS)/conformance cpu
	bats tests/cli

test-scipy: $(BUILD)/spbench
	$(if $(SPBENCH_MATRICES),,$(error Set SPBENCH_MATRICES to a folder with an index.tsv))
	tests/scipy/compare.py $< $(SPBENCH_MATRICES)

test-gpu: $(BUILD)/spbench $(TESTS)/conformance $(TEST_PROGRAMS)
	$(TESTS)/conformance gpu
	tests/gpu/run.sh

# cuSPARSE's own kernels, bsrmv among them, draw warnings from racecheck.
test-gpu-sanitized: $(TESTS)/conformance
	$(COMPUTE_SANITIZER) --error-exitcode=99 --tool=racecheck \
		--kernel-name-exclude kns=cusparse $< gpu --quick
	$(COMPUTE_SANITIZER) --error-exitcode=99 --tool=memcheck $< gpu

$(TESTS)/%.c.o: override CPPFLAGS += $(TEST_CPPFLAGS)

$(UNIT_TESTS): $(TESTS)/%: $(TESTS)/unit/%.c.o $(SUPPORT) $(CORE) $(BUILD)/link.flags | $(FAKES)
	$(LINK) -lcmocka

# The program has the name of its sources' folder, so its objects go into another.
CONFORMANCE := $(patsubst tests/conformance/%,$(TESTS)/suite/%.o,$(wildcard tests/conformance/*.c))
$(CONFORMANCE): $(TESTS)/suite/%.o: tests/conformance/% $(BUILD)/c.flags
	@mkdir -p $(@D)
	$(COMPILE_C) -MMD -MP -c $< -o $@

$(TESTS)/conformance: $(CONFORMANCE) $(SUPPORT) $(CORE) $(BUILD)/link.flags
	$(LINK)

$(TEST_PROGRAMS): $(TESTS)/%: $(TESTS)/programs/%.c.o $(SUPPORT) $(filter-out %/main.c.o,$(CLI)) \
		$(CORE) $(BUILD)/link.flags
	$(LINK)

$(FAKES): $(TESTS)/lib%.so: tests/fakes/%.c $(BUILD)/c.flags $(BUILD)/link.flags
	@mkdir -p $(@D)
	$(COMPILE_C) $(TEST_CPPFLAGS) -MMD -MP -fPIC -shared $(LDFLAGS) $< -o $@
