# The regression set and the speed suites. With SPBENCH naming a binary, none builds anything.
SUITE_PROGRAM := $(if $(SPBENCH),,$(BUILD)/spbench)
SETS ?= matrices/speed-large.set matrices/speed-small.set
optional = $(if $(2),$(call quote,--$(1)=$(2)))

.PHONY: $(SUITES)
$(SUITES): export SPBENCH := $(or $(SPBENCH),$(abspath $(BUILD)/spbench))

regress: $(SUITE_PROGRAM)
	@mkdir -p $(BUILD)
	scripts/regress.sh $(call optional,results,$(or $(RESULTS),$(BUILD)/regress.jsonl)) \
		$(if $(filter 1,$(OFFLINE)),--offline) $(call optional,baseline,$(BASELINE)) \
		$(call optional,threshold,$(THRESHOLD)) $(call optional,cpu-drift,$(CPU_DRIFT)) \
		$(call optional,mean,$(MEAN)) $(if $(filter 1,$(STRICT)),--strict) -- $(OPTIONS)

# Every format and algorithm of cuSPARSE, and what the cuda back end chooses by itself.
FORMATS := csr,coo,sell,bsr,tuned
RIVALS := --backend=cusparse,cuda --format=$(FORMATS) \
	--alg=default,alg2,plain,spmv-row,bsrmv-row,bsrmv-col --max-time=0.05
need_results = $(if $(RESULTS),,$(error Name the file for the records: make $@ RESULTS=speed.jsonl))

speed-suite: $(SUITE_PROGRAM)
	$(need_results)
	scripts/sweep.sh $(call optional,results,$(RESULTS)) $(SETS) -- $(RIVALS) $(OPTIONS)

# It runs in the matrices' folder, so that records name them alike on every machine.
APPLICATIONS ?= $(BUILD)/applications
make_applications = benchmarks/applications/make.py $(call quote,$(APPLICATIONS))
sweep_in = results=$$(realpath -- $(call quote,$(RESULTS))) \
	program=$$(realpath "$$(command -v "$$SPBENCH")") && cd $(call quote,$(1)) && \
	"$$program" sweep --results="$$results" $(2) --
sweep_applications = $(call sweep_in,$(APPLICATIONS),*.npz)

application-suite: $(SUITE_PROGRAM)
	$(need_results)
	$(make_applications)
	$(sweep_applications) $(RIVALS) --format=$(FORMATS),packed $(OPTIONS)

ASSEMBLED ?= $(BUILD)/assembled
assembled-suite: $(SUITE_PROGRAM)
	$(need_results)
	benchmarks/applications/assembled.py $(call quote,$(ASSEMBLED)) $(call optional,mesh,$(MESH))
	$(call sweep_in,$(ASSEMBLED),*.npz) $(RIVALS) --format=$(FORMATS),packed --storage=f64,f32 \
		--max-time=0.02 $(OPTIONS)

SPMM_RIVALS := --op=spmm --backend=cusparse,cuda --format=csr,coo,bsr,tuned,packed \
	--alg=default,alg1,alg2,alg3,alg4 --max-time=0.01
spmm-suite: $(SUITE_PROGRAM)
	$(need_results)
	$(make_applications)
	$(sweep_applications) $(SPMM_RIVALS) --type=f64 --nrhs=4,16 --layout=row,col $(OPTIONS)
	$(sweep_applications) $(SPMM_RIVALS) --type=f32 --nrhs=8,32 --layout=row,col $(OPTIONS)

# cuSPARSE's default is its alg1 wherever that fits. A large product has run twice before it is timed.
PRODUCTS ?= $(BUILD)/products
SPGEMM_PARTS ?= products squares
SPGEMM_RIVALS := --op=spgemm --backend=cusparse,cuda --alg=default,alg2,alg3,reuse-det,reuse-nondet \
	--type=f64,f32 --max-time=0.02
spgemm-suite: $(SUITE_PROGRAM)
	$(need_results)
ifneq ($(filter products,$(SPGEMM_PARTS)),)
	benchmarks/applications/products.py $(call quote,$(PRODUCTS)) $(ONLY)
	$(call sweep_in,$(PRODUCTS),products.set) $(SPGEMM_RIVALS) --warmup=0 $(OPTIONS)
endif
ifneq ($(filter squares,$(SPGEMM_PARTS)),)
	scripts/sweep.sh $(call optional,results,$(RESULTS)) matrices/squares.set -- $(SPGEMM_RIVALS) $(OPTIONS)
endif

# The matrices are those that spgemm-suite squares. Every algorithm that cuSPARSE has runs.
SPSV_PARTS ?= lower upper squares
SPSV_MATRICES := $(or $(ONLY),elasticity finite_volume geometric hpcg multigrid poisson_unordered spin_chain web)
SPSV_RIVALS := --op=spsv --diagonal=dominant --backend=cusparse,cuda --max-time=0.02
sweep_triangle = $(call sweep_in,$(PRODUCTS),$(SPSV_MATRICES:=.npz)) $(SPSV_RIVALS) \
	--triangle=$(1) --reorder=none,multicolor $(OPTIONS)
spsv-suite: $(SUITE_PROGRAM)
	$(need_results)
ifneq ($(filter lower upper,$(SPSV_PARTS)),)
	benchmarks/applications/products.py $(call quote,$(PRODUCTS)) $(SPSV_MATRICES)
endif
	$(if $(filter lower,$(SPSV_PARTS)),$(call sweep_triangle,lower))
	$(if $(filter upper,$(SPSV_PARTS)),$(call sweep_triangle,upper))
ifneq ($(filter squares,$(SPSV_PARTS)),)
	scripts/sweep.sh $(call optional,results,$(RESULTS)) matrices/squares.set ss:Andrianov/lp1 -- \
		$(SPSV_RIVALS) $(OPTIONS)
endif

# Times every layout, and checks the choices that src/kernels/cuda/layout/tuning.h leads to.
LAYOUTS := --backend=cuda --alg=all --max-time=0.01
check-choice: $(SUITE_PROGRAM)
	$(need_results)
	$(make_applications)
	$(sweep_applications) $(LAYOUTS) --format=csr,tuned,packed
	$(sweep_applications) $(LAYOUTS) --format=tuned --op=spmm --type=f32 --nrhs=8 --layout=row,col
	scripts/sweep.sh $(call optional,results,$(RESULTS)) matrices/choice.set -- $(LAYOUTS)
	benchmarks/choice.py $(call quote,$(RESULTS))
