# The PETSc matrix type, and the PETSc programs that test and time it.
COMPILE_PETSC = $(PETSC_CC) -std=c11 $(CPPFLAGS) $(PETSC_INCLUDES) $(HOST_FLAGS) $(CFLAGS)
PETSC_LIBRARY := $(BUILD)/libspbench_petsc.so
PETSC_OBJECTS := $(call objects,$(wildcard petsc/*.c))

.PHONY: petsc install-petsc
ifeq ($(PETSC_VERSION),)
petsc install-petsc:
	$(error pkg-config finds no PETSc. Set PETSC_DIR, and PETSC_ARCH if your build has one)
else
petsc: $(PETSC_LIBRARY)

install-petsc: $(PETSC_LIBRARY) install-library
	install -D -t $(ROOT)/lib $<

# A PETSc without the sanitizers cannot load a library that has them.
ifneq ($(SANITIZE),1)
test/cli/petsc: $(PETSC_LIBRARY) $(BUILD)/tests/petsc_changes $(BUILD)/tests/petsc_benchmark
test/cli/petsc: export SPBENCH_MPIEXEC := $(or $(call petsc_config,--variable=mpiexec),mpiexec)
endif
endif

flags.petsc = $(COMPILE_PETSC) $(PETSC_VERSION) $(PETSC_LIBS) $(LDFLAGS)

$(PETSC_OBJECTS): $(BUILD)/%.o: % $(BUILD)/petsc.flags
	@mkdir -p $(@D)
	$(call show,cc,$<)$(COMPILE_PETSC) -MMD -MP -c $< -o $@

# It holds its own copy of spbench, so that one path in -dll_append is all that a program needs.
$(PETSC_LIBRARY): private CXX = $(PETSC_CC)
$(PETSC_LIBRARY): private OPENMP := -fopenmp
$(PETSC_LIBRARY): $(PETSC_OBJECTS) $(BUILD)/library.o petsc/exports.map
	$(call show,link,$@)$(LINK) -lstdc++ $(PETSC_LIBS) -shared \
		-Wl,--version-script=petsc/exports.map,-z,nodelete

$(BUILD)/tests/petsc_changes: $(wildcard tests/petsc/*)
$(BUILD)/tests/petsc_benchmark: benchmarks/petsc.c
$(BUILD)/tests/petsc_changes $(BUILD)/tests/petsc_benchmark: $(BUILD)/petsc.flags
	@mkdir -p $(@D)
	$(call show,cc,$@)$(COMPILE_PETSC) $(filter %.c,$^) -o $@ $(PETSC_LIBS)
