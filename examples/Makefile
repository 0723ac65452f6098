# Builds the examples against an installed spbench, which pkg-config must find.
# The CUDA ones are built if there is nvcc, MKL's if MKLROOT is set, and Eigen's if pkg-config
# finds it.
NVCC ?= $(shell command -v nvcc)
CFLAGS ?= -O2
CXXFLAGS ?= -O3 -DNDEBUG
EIGEN_CFLAGS ?= $(shell pkg-config --silence-errors --cflags eigen3)
NVCCFLAGS ?= -O3 -std=c++17 -arch=sm_80
SPBENCH_CFLAGS ?= $(shell pkg-config --cflags spbench)
SPBENCH_LIBS ?= $(shell pkg-config --libs spbench) \
	-Xlinker -rpath=$(shell pkg-config --variable=libdir spbench)

.PHONY: all clean
all: cg $(if $(NVCC),cg_gpu warp_plugin.so) $(if $(MKLROOT),mkl_plugin.so) \
	$(if $(EIGEN_CFLAGS),eigen_plugin.so)

cg: cg.c poisson.h
	$(CC) $(CFLAGS) $(SPBENCH_CFLAGS) $< -o $@ $(SPBENCH_LIBS) -lm

cg_gpu: cg_gpu.cu poisson.h
	$(NVCC) $(NVCCFLAGS) $(SPBENCH_CFLAGS) $< -o $@ $(SPBENCH_LIBS)

# A plug-in needs the header only.
warp_plugin.so: warp_plugin.cu
	$(NVCC) $(NVCCFLAGS) $(SPBENCH_CFLAGS) -shared -Xcompiler=-fPIC $< -o $@

# The GNU threading layer shares spbench's threads.
MKL_LIBS ?= -L$(MKLROOT)/lib -Wl,-rpath=$(MKLROOT)/lib,--no-as-needed \
	-lmkl_intel_lp64 -lmkl_gnu_thread -lmkl_core
mkl_plugin.so: mkl_plugin.c
	$(CC) $(CFLAGS) $(SPBENCH_CFLAGS) -I$(MKLROOT)/include -shared -fPIC -fopenmp $< -o $@ \
		$(MKL_LIBS) -lm

eigen_plugin.so: eigen_plugin.cpp
	$(CXX) $(CXXFLAGS) $(SPBENCH_CFLAGS) $(EIGEN_CFLAGS) -shared -fPIC -fopenmp $< -o $@

clean:
	rm -f cg cg_gpu warp_plugin.so mkl_plugin.so eigen_plugin.so
