# libspbench: all but src/cli, as one object that the command is linked from too.
SONAME := libspbench.so.1
OBJCOPY ?= objcopy

# A symbol that stayed in a group could not be made local below.
$(BUILD)/library.o: $(CORE) $(BUILD)/link.flags
	$(call show,link,$@)$(CC) -r -nostdlib -Wl,--force-group-allocation -o $@ $(CORE)

$(BUILD)/public.o: $(BUILD)/library.o
	$(call show,objcopy,$@)$(OBJCOPY) --wildcard --keep-global-symbol='spb_*' $< $@

$(BUILD)/libspbench.a: $(BUILD)/public.o
	$(call show,ar,$@)rm -f $@ && $(AR) rcs $@ $<

# Even the portable library shares the process's OpenMP runtime. The static one is not
# position-independent, and a second one would fight the program's own for the cores.
$(BUILD)/$(SONAME): private OPENMP := -fopenmp

ifeq ($(PORTABLE),1)
$(BUILD)/$(SONAME): $(call objects,packaging/standard_streams.c)
$(BUILD)/$(SONAME): private LIBS += -Wl,--wrap=stdin,--wrap=stdout,--wrap=stderr
endif

# It is never unloaded, because OpenMP's threads outlive the calls.
$(BUILD)/$(SONAME): $(BUILD)/public.o packaging/exports.map
	$(call show,link,$@)$(LINK) -shared \
		-Wl,-soname=$(SONAME),--version-script=packaging/exports.map,-z,defs,-z,nodelete

$(BUILD)/libspbench.so: $(BUILD)/$(SONAME)
	$(call show,ln,$@)ln -sf $(SONAME) $@
