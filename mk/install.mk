# Installing, and the source archive.
PREFIX ?= /usr/local
ROOT = $(if $(filter /%,$(firstword $(PREFIX))),$(call quote,$(DESTDIR)$(PREFIX)),$(error \
	PREFIX=$(PREFIX) must start with /))
SHARE = $(ROOT)/share/spbench
SCRIPTS := accept.sh fetch.sh regress.sh report.py sweep.sh
COMPLETION := share/bash-completion/completions/spbench

.PHONY: install install-library stage stage-library clear-stage uninstall dist
$(BUILD)/describe: $(call objects,packaging/describe.c) $(BUILD)/library.o
	$(call show,link,$@)$(LINK)

$(BUILD)/spbench.1: $(BUILD)/describe
	$(call show,write,$@)$< man >$@

$(BUILD)/completion.bash: $(BUILD)/describe packaging/completion.bash
	$(call show,write,$@){ $< bash && cat packaging/completion.bash; } >$@

# With it go the libraries that it loads from .deps, so that it outlives the checkout.
install-library stage-library: $(BUILD)/libspbench.so
	install -D $(BUILD)/libspbench.so.1 $(ROOT)/lib/libspbench.so.1
	{ ldd $< $(if $(MATIO),&& $(LIST_MATIO_LIBRARIES)); } | \
		sed -n 's|.* => \(.*$(DEPS)/.*\) (0x.*|\1|p' | sort -u | \
		xargs -r -d '\n' install -D -t $(ROOT)/lib/spbench

install: install-library
install stage: all $(BUILD)/spbench.1 $(BUILD)/completion.bash
	install -D $(BUILD)/spbench $(ROOT)/bin/spbench
	install -D -m 644 src/spbench.h $(ROOT)/include/spbench.h
	install -m 644 $(BUILD)/libspbench.a $(ROOT)/lib
	ln -sf libspbench.so.1 $(ROOT)/lib/libspbench.so
	install -d $(ROOT)/lib/pkgconfig
	umask 022 && { printf 'prefix=%s\n' $(call quote,$(subst $() ,\ ,$(PREFIX))) && \
		sed 's|@VERSION@|$(VERSION)|; s|@CUDART@|$(CUDART)|' packaging/spbench.pc.in; } \
		>$(ROOT)/lib/pkgconfig/spbench.pc
	install -D -m 644 -t $(ROOT)/lib/cmake/spbench packaging/spbenchConfig.cmake
	umask 022 && sed 's|@VERSION@|$(VERSION)|' packaging/spbenchConfigVersion.cmake.in \
		>$(ROOT)/lib/cmake/spbench/spbenchConfigVersion.cmake
	install -D -m 644 $(BUILD)/spbench.1 $(ROOT)/share/man/man1/spbench.1
	install -D -m 644 $(BUILD)/completion.bash $(ROOT)/$(COMPLETION)
	install -D -t $(SHARE)/scripts $(addprefix scripts/,$(SCRIPTS) sweep.slurm)
	install -m 644 scripts/common.bash $(SHARE)/scripts
	install -D -m 644 -t $(SHARE)/scripts/reporting $(wildcard $(addprefix scripts/reporting/*.,py css js def))
	install -D -m 644 -t $(SHARE)/matrices matrices/*
	install -D -m 644 -t $(SHARE)/examples examples/Makefile $(wildcard $(addprefix examples/*.,txt c cpp cu h py yml))
	install -m 644 README.md LICENSE $(SHARE)
	install -d $(SHARE)/src && ln -sf ../../../include/spbench.h $(SHARE)/src
	install -D -m 644 -t $(SHARE)/docs docs/*.*
	install -D -m 644 -t $(SHARE)/docs/jobs docs/jobs/*
	for script in $(SCRIPTS); do \
		ln -sf ../share/spbench/scripts/$$script $(ROOT)/bin/spbench-$${script%.*} || exit; done

# The same installation inside the build folder, for the tests.
stage stage-library: private override DESTDIR := $(BUILD)/tests/a stage
stage stage-library: private override PREFIX := /opt/spbench
.SILENT: stage stage-library clear-stage
stage: stage-library
stage-library: | clear-stage
clear-stage:
	rm -rf '$(BUILD)/tests/a stage'

uninstall:
	rm -rf $(SHARE) $(ROOT)/lib/spbench $(ROOT)/lib/cmake/spbench
	cd $(ROOT) && rm -f bin/spbench $(addprefix bin/spbench-,$(basename $(SCRIPTS))) \
		include/spbench.h $(addprefix lib/libspbench.,a so so.1) lib/pkgconfig/spbench.pc \
		lib/libspbench_petsc.so share/man/man1/spbench.1 $(COMPLETION)

dist:
	@mkdir -p $(BUILD)
	git archive --prefix=spbench-$(VERSION)/ --output=$(BUILD)/spbench-$(VERSION).tar.gz HEAD
