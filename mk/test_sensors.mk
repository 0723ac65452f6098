# What tests/cli/sensors.bats has in place of a GPU and its management library.
$(TESTS)/fake_gpu: private LIBS += \
	$(shell sed -n 's/^WRAP.\([a-z_]*\),.*/-Wl,--wrap=\1/p' tests/programs/fake_gpu.c)

$(TESTS)/nvml/libnvidia-ml.so.1: tests/nvml/fake.c $(BUILD)/c.flags $(BUILD)/link.flags
	@mkdir -p $(@D)
	$(call show,cc,$@)$(COMPILE_C) -MMD -MP -shared $(LDFLAGS) $< -o $@

test/cli/sensors: $(TESTS)/nvml/libnvidia-ml.so.1
test/cli/sensors: export SPBENCH_CUDA_INCLUDE := $(CUDA_INCLUDE_DIR)
