# How the jobs run: side by side, through ccache, with one short line each.

# A -j on the command line or from a parent make overrides this.
ifeq ($(filter -j% --jobserver%,$(MAKEFLAGS) $(shell printf %s "$$MAKEFLAGS")),)
MAKEFLAGS += -j$(shell env -u OMP_NUM_THREADS nproc)
endif

# Checks that run side by side each print in one piece.
ifneq ($(filter test test/% lint lint-c,$(GOALS)),)
MAKEFLAGS += --output-sync=target
endif

# `make clean all` must not build and remove at once.
ifneq ($(filter clean distclean uninstall format,$(GOALS)),)
.NOTPARALLEL:
endif

# Goals that measure or that fill the GPU wait for the other goals, and for each other.
EXCLUSIVE := $(filter run regress speed-suite assembled-suite application-suite spmm-suite spgemm-suite \
	check-choice test-gpu test-gpu-sanitized,$(GOALS))
earlier := $(filter-out $(EXCLUSIVE) clean distclean uninstall,$(GOALS))
$(foreach goal,$(EXCLUSIVE),$(eval $(goal): | $(filter-out $(goal),$(earlier)))$(eval earlier += $(goal)))

ifeq ($(origin CCACHE),undefined)
CCACHE := $(shell command -v ccache)
endif
# Depend mode spares nvcc, whose headers are huge, an extra run of the preprocessor.
CCACHE_CUDA := $(if $(CCACHE),env CCACHE_DEPEND=1 $(CCACHE))
# Checkouts share their objects. The price: run a debugger from the checkout's root.
override CPPFLAGS += $(if $(CCACHE),$(call quote,-fdebug-prefix-map=$(CURDIR)=.))

# Tracking each variable through the CPU's unrolled loops costs a quarter of their time to compile,
# so they get only line numbers, unless the command line sets CFLAGS.
$(BUILD)/src/kernels/cpu/%.o: private CFLAGS := $(patsubst -g,-g1,$(CFLAGS))

# $(call show,TOOL,FILE)COMMAND prints "TOOL FILE" in place of the command, unless V=1 or make -s.
SILENT := $(findstring s,$(firstword -$(MAKEFLAGS)))
show = $(if $(filter 1,$(V)),,@$(if $(SILENT),,printf '  %-7s %s\n' $(1) $(2); ))

# The CPU's loops are compiled once for each type, so they start before the other C files.
slowest_first = $(filter src/kernels/cpu/%,$(1)) $(filter-out src/kernels/cpu/%,$(1))
