# Everything is set up inside .venv and build. Python 3.11 or later and a C++20 compiler are needed.
PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
BUILD := build/dev
# ON makes a whole build quicker, and OFF a build after a change.
UNITY ?= OFF
export PATH := $(BIN):$(PATH)

SOURCES = CMakeLists.txt $(shell find core bindings -type f)
CPP_FILES = $(shell find core bindings benchmarks examples -name '*.cpp' -o -name '*.hpp')
CMEEL = $(shell $(BIN)/python -c "import sysconfig; print(sysconfig.get_path('purelib'))")/cmeel.prefix
# conda-forge's GoogleTest is in build/tools where the system has none.
INSTALL = $(BIN)/pip install --quiet --no-build-isolation --editable '.[test]' -Cbuild-dir=$(BUILD) \
	-Ccmake.define.CMAKE_EXPORT_COMPILE_COMMANDS=ON -Ccmake.define.FOLDWISE_USE_LAPACK=ON \
	-Ccmake.define.FOLDWISE_UNITY=$(UNITY) -Ccmake.define.GTest_ROOT=$(CURDIR)/build/tools

.PHONY: demo test build lint sanitize format test-install test-versions benchmark calibration clean

demo: UNITY = ON
demo: build
	$(BIN)/foldwise demo --out out/demo

test: build/googletest build
	$(BIN)/cmake -S . -B $(BUILD) -DFOLDWISE_BUILD_TESTS=ON > /dev/null
	$(BIN)/cmake --build $(BUILD) --target foldwise_tests
	$(BIN)/ctest --test-dir $(BUILD) --parallel --output-on-failure
	OMP_NUM_THREADS=1 $(BIN)/pytest -q --numprocesses auto --dist worksteal

build: .venv/installed

.venv/tools: pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet 'pip>=25.1'
	$(BIN)/pip install --quiet --group build
	touch $@

.venv/installed: .venv/tools $(SOURCES)
	$(INSTALL) -Ccmake.define.FOLDWISE_BUILD_TESTS=OFF
	touch $@

build/googletest:
	sh tools/need-googletest.sh build/tools
	mkdir -p build && touch $@

# After `make test`, whose build has the compile commands. Needs clang-format and clang-tidy 22.
lint:
	$(BIN)/pip install --quiet --group lint
	$(BIN)/ruff format --check .
	$(BIN)/ruff check .
	$(BIN)/mypy
	clang-format --dry-run --Werror $(CPP_FILES)
	run-clang-tidy -quiet -p $(BUILD) '^(?!.*/nanobind/)'

# The C++ tests under the sanitizers, on Eigen's BLAS so that all of the code is instrumented.
SANITIZERS ?= address,undefined thread
sanitize: build/googletest .venv/tools
	for kind in $(SANITIZERS); do \
		folder=build/sanitize-$${kind%%,*} && \
		cmake -S . -B $$folder -G Ninja -DCMAKE_BUILD_TYPE=Sanitize -DFOLDWISE_BUILD_TESTS=ON \
			-DFOLDWISE_USE_LAPACK=OFF -DCMAKE_PREFIX_PATH=$(CMEEL) -DGTest_ROOT=$(CURDIR)/build/tools \
			-DCMAKE_CXX_FLAGS="-O1 -g1 -fsanitize=$$kind -fno-sanitize-recover=all" > /dev/null && \
		cmake --build $$folder && $$folder/core/tests/foldwise_tests --gtest_brief=1 || exit 1; \
	done

format:
	$(BIN)/ruff format .
	clang-format -i $(CPP_FILES)
	$(BIN)/python tools/write_reference.py

# WAYS may also have "sdist" and "git", which compile everything again.
WAYS ?= cmake wheel
test-install: build
	CMAKE_PREFIX_PATH=$(CMEEL) sh tools/test-install.sh $(BUILD) $(WAYS)

# Needs uv.
test-versions:
	sh tools/test-versions.sh lowest newest

benchmark: build/googletest build
	$(BIN)/cmake -S . -B $(BUILD) -DFOLDWISE_BUILD_TESTS=ON > /dev/null
	$(BIN)/cmake --build $(BUILD) --target time_analyses time_kernels
	$(BIN)/pip install --quiet --group benchmark
	$(BIN)/python benchmarks/run.py

calibration: build
	$(BIN)/python benchmarks/calibration.py
	$(BIN)/python benchmarks/map_calibration.py
	$(BIN)/python benchmarks/audit_detection.py

clean:
	rm -rf .venv build dist
