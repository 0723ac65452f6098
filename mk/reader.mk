# The reader's benchmark and its fuzzer, which runs for FUZZ_SECONDS and needs clang with libFuzzer.
READER_SOURCES := $(filter src/base/% src/io/% src/matrix/%,$(SOURCES))

# libarchive's static zip code would pull in libxml2, through writers that are never called, and a
# cipher library, through tables that only a passphrase reaches. spbench never gives it one.
ifeq ($(PORTABLE),1)
LIBS := -Wl,--gc-sections,--defsym=__archive_cryptor=0,--defsym=__archive_hmac=0 $(LIBS)
endif

# It measures mmio in a portable build too, so it has its own copy of the code that calls it.
$(BUILD)/benchmarks/read_mmio.o: src/io/mtx/read_mmio.c $(BUILD)/c.flags
	@mkdir -p $(@D)
	$(call show,cc,$<)$(COMPILE_C) $(MMIO_FLAGS) -MMD -MP -c $< -o $@

$(BUILD)/reader-%: $(BUILD)/benchmarks/reader_%.c.o $(BUILD)/benchmarks/read_mmio.o \
		$(call objects,$(filter-out %/read_mmio.c,$(READER_SOURCES))) $(MMIO_CODE) $(BUILD)/link.flags
	$(LINK) $(HEAP_WATCH)

$(BUILD)/reader-measure: HEAP_WATCH := -Wl,--wrap=free

.PHONY: reader-benchmark fuzz
reader-benchmark: $(BUILD)/spbench $(BUILD)/reader-measure $(BUILD)/reader-generate

FUZZ := $(BUILD)/fuzz
FUZZ_SECONDS ?= 600
FUZZ_FLAGS := -O1 -g -fopenmp -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all
FUZZ_SOURCES := tests/fuzz/reader.c tests/support/read_outcome.c $(READER_SOURCES)

$(FUZZ)/%.o: %
	@mkdir -p $(@D)
	$(call show,cc,$<)$(CCACHE) clang $(if $(filter %.cpp,$<),-std=c++17,-std=c11) $(CPPFLAGS) -Itests \
		-USPB_MMIO_HEADER $(FUZZ_FLAGS) -MMD -MP -c $< -o $@

$(FUZZ)/reader: $(FUZZ_SOURCES:%=$(FUZZ)/%.o)
	$(call show,link,$@)clang++ $(FUZZ_FLAGS) $(LDFLAGS) -o $@ $^ -larchive -lz -ldl

# fuzz-FORMAT, for any choice of --from.
fuzz: fuzz-mtx
fuzz-%: $(FUZZ)/reader
	@mkdir -p $(FUZZ)/corpus/$*
	FUZZ_FORMAT=$* OMP_NUM_THREADS=1 $< -max_total_time=$(FUZZ_SECONDS) -max_len=4096 -timeout=20 \
		-print_final_stats=1 -dict=tests/fuzz/words.dict -artifact_prefix=$(FUZZ)/$*- \
		$(FUZZ)/corpus/$* tests/fuzz/seeds tests/data/formats tests/reader-cases
