# Fetches missing packages with scripts/deps.sh, and points the tools at what it unpacked.
DEPS := .deps/root
GOALS := $(or $(MAKECMDGOALS),all)
quote = '$(subst ','\'',$(1))'
chosen = $(if $(filter default,$(origin $(1))),,$(1)=$(call quote,$($(1))))

# These are the goals of suites.mk, which compile nothing if SPBENCH names a binary.
SUITES := regress speed-suite assembled-suite application-suite spmm-suite spgemm-suite spsv-suite \
	check-choice

# Not for goals that compile nothing, nor for make -n or -q, which shell completion runs.
ifneq ($(filter-out clean distclean format dist portable uninstall test-install test-release $(if $(SPBENCH),$(SUITES)),$(GOALS)),)
ifeq ($(strip $(foreach flag,n q,$(findstring $(flag),$(firstword -$(MAKEFLAGS))))),)
ifneq ($(shell $(foreach name,CC CXX CPPFLAGS LDFLAGS,$(call chosen,$(name))) scripts/deps.sh \
	$(if $(filter 1,$(PORTABLE)),portable,$(if $(filter undefined,$(origin MATIO)),matio)) \
	$(if $(filter test test/% lint lint-c $(BUILD)/tests/test_%,$(GOALS)),test) && echo ready),ready)
$(error The build's dependencies are not ready)
endif
endif
endif

ifneq ($(wildcard $(DEPS)),)
ifeq ($(origin CC),default)
CC := $(or $(wildcard $(DEPS)/tools/gcc),$(CC))
endif
ifeq ($(origin CXX),default)
ifneq ($(wildcard $(DEPS)/tools/g++),)
CXX := $(DEPS)/tools/g++
endif
endif
export PATH := $(PATH):$(CURDIR)/$(DEPS)/tools
DEPS_INCLUDES := -idirafter$(DEPS)/usr/include -idirafter$(DEPS)/include-arch
override CPPFLAGS += $(DEPS_INCLUDES)
override LDFLAGS += -B$(DEPS)/libs -L$(DEPS)/libs
ifneq ($(PORTABLE),1)
# The old kind of run path also serves the libraries that these libraries need. Installing copies
# them to lib/spbench.
override LDFLAGS += -Wl,--disable-new-dtags '-Wl,-rpath=$$ORIGIN/../lib/spbench' \
	-Xlinker -rpath=$(call quote,$(CURDIR)/$(DEPS)/libs)
endif
endif
