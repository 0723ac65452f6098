# Finds the PETSc in PETSC_DIR and PETSC_ARCH, or else pkg-config's own.
PETSC_PACKAGE := $(if $(PETSC_DIR),$(call quote,$(PETSC_DIR)/$(PETSC_ARCH)/lib/pkgconfig/PETSc.pc),PETSc)
petsc_config = $(shell pkg-config $(1) $(PETSC_PACKAGE) 2>/dev/null)
PETSC_VERSION := $(call petsc_config,--modversion)
PETSC_CC ?= $(call petsc_config,--variable=ccompiler)
PETSC_INCLUDES = $(patsubst -I%,-isystem %,\
	$(filter -I%,$(call petsc_config,--cflags) $(shell $(PETSC_CC) -show 2>/dev/null)))
PETSC_LIBS = $(call petsc_config,--libs) -Xlinker -rpath=$(call petsc_config,--variable=libdir) -lm
PETSC_USERS := $(wildcard petsc/*.c tests/petsc/*.c benchmarks/petsc.c)
