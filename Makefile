# NVIDIA's tools come from PATH. Those that are absent are installed here.
export PATH := $(PATH):$(CURDIR)/.tools/bin
# Where NVIDIA's libraries are, for `make bench` and `make agreement`.
CUDA_LIBS ?= /usr/local/cuda/lib64

.PHONY: all demo test gpu-test gpu-bench fuzz threads linters lint format bench agreement packages clean

all: build/build.ninja
	cmake --build build --target kernfit

build/build.ninja:
	scripts/install_packages.sh build
	scripts/install_cuda_tools.sh headers
	cmake --preset default

demo: all
	scripts/install_cuda_tools.sh
	mkdir -p build/demo
	nvcc -dc -arch=sm_86 -odir build/demo examples/linked_callee/*.cu
	build/kernfit report build/demo
	@echo
	build/kernfit check build/demo --kernel render_called --gpu rtx3080 --block 1024 \
	  --shared 64K --opt-in; test $$? -eq 1

build/tests-ready: build/build.ninja scripts/install_packages.sh scripts/install_cuda_tools.sh
	scripts/install_packages.sh test
	scripts/install_cuda_tools.sh older
	cmake --preset default -DKERNFIT_TESTS=ON
	touch $@

test: build/tests-ready
	cmake --build build
	ctest --test-dir build --output-on-failure -j $$(nproc)

gpu-test: build/tests-ready
	cmake --build build
	build/kernfit_tests --gtest_filter='Gpu*'

# PROGRAMS names a manifest, as bench/tune.py describes.
gpu-bench: all
	bench/overhead.py
	$(if $(PROGRAMS),bench/tune.py $(PROGRAMS))

# FUZZ="--seconds 600 log cubin" fuzzes for longer, or only some parsers.
fuzz: build/tests-ready
	scripts/install_packages.sh sanitizers
	cmake --preset fuzz
	cmake --build build-fuzz --target kernfit_fuzz
	fuzz/run.py $(FUZZ)

# Under ThreadSanitizer, whose own memory the Mishaps tests would count.
threads: build/tests-ready
	scripts/install_packages.sh sanitizers
	cmake --preset threads
	cmake --build build-threads --target kernfit_tests
	TSAN_OPTIONS=suppressions=$(CURDIR)/tests/known_races.txt \
	  ctest --test-dir build-threads --output-on-failure -j $$(nproc) -E '^(scripted|Mishaps)'

linters:
	scripts/install_packages.sh lint
	scripts/pip.sh install -q ruff==0.6.9 mypy==1.11.2

lint: build/tests-ready linters
	scripts/lint.sh

format: linters
	git ls-files -co --exclude-standard '*.cpp' '*.h' | xargs clang-format-19 -i
	.tools/venv/bin/ruff format --quiet --no-cache

bench: all
	scripts/install_packages.sh bench
	scripts/install_cuda_tools.sh
	bench/libraries.py $(CUDA_LIBS)
	bench/logs.py
	bench/explain.py
	bench/variants.py
	bench/diff.py
	bench/scale.py
	bench/matrix.py
	bench/page.py $(CUDA_LIBS)

packages: all
	scripts/install_packages.sh packages
	cpack --config build/CPackConfig.cmake -B build/packages
	CXX=clang++-19 scripts/pip.sh wheel --no-deps --wheel-dir dist .
	cp build/packages/kernfit*.* dist

agreement: all
	scripts/install_cuda_tools.sh
	bench/agreement.py $(CUDA_LIBS)

clean:
	rm -rf build
