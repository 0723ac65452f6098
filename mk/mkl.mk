# spbench with MKL beside its own kernels, for the comparison in docs/cpu.md.
MKL_CPPFLAGS = -isystem $(MKLROOT)/include
MKL_LIBS = $(patsubst %,$(MKLROOT)/lib/libmkl_%.a,intel_lp64 gnu_thread core)

.PHONY: mkl
ifeq ($(MKLROOT),)
mkl:
	$(error Set MKLROOT to the folder that holds MKL's include/ and lib/)
else
mkl: $(BUILD)/spbench-mkl

$(BUILD)/benchmarks/mkl.c.o lint/benchmarks/mkl.c: private override CPPFLAGS += $(MKL_CPPFLAGS)

$(BUILD)/spbench-mkl: $(call objects,benchmarks/mkl.c) $(filter-out %/main.c.o,$(CLI)) $(CORE) \
		$(BUILD)/spbench
	$(LINK) $(MMIO_CODE) -Wl,--gc-sections,--start-group $(MKL_LIBS) -Wl,--end-group $(LIBS)
endif
