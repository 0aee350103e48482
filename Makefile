# Each target installs and builds whatever it needs. CONTRIBUTING.md describes them.

PYTHON ?= python3
INSTALL_DEPS ?= packaging/install-deps
SEEDS ?= 10000
PROGRAMS ?= 500
SECONDS ?= 600
MINUTES ?= 20
WORKERS ?= auto
# The commit of the previous release, and a venv that has its wheel.
PREVIOUS := f1c2f22
PREVIOUS_VENV ?= build/previous/$(PREVIOUS)/build/venv

VENV := build/venv
PIP := $(VENV)/bin/python -m pip --quiet --disable-pip-version-check
ISOLATE := tests/harness/isolate
PYTEST := $(ISOLATE) pytest --timeout 120 --durations 5
PYTHON_SUITES := tests/python tests/compat tests/faults tests/operations
MAVEN := mvn --batch-mode --no-transfer-progress --file java/pom.xml
export PATH := $(CURDIR)/$(VENV)/bin:$(PATH):/usr/sbin

SOURCE_DIRS := $(wildcard bindings capi core examples tests)
C_FILES := $(shell find $(SOURCE_DIRS) -name '*.[ch]' -o -name '*.[ch]pp')

.DEFAULT_GOAL := build
.NOTPARALLEL:
.PHONY: demo test test-native test-python test-install compat differential sim fuzz bench lint \
        format dist build configure wheel tools build-tools zookeeper clean compat-curator \
        test-java test-languages test-sanitizers abi-baseline bench-clients jar java-native clients

demo: wheel
	$(VENV)/bin/python examples/demo.py

# Tests

test: test-native test-python test-java test-languages

test-native: build
	ctest --test-dir build/release --output-on-failure --parallel $(shell nproc)

# Files run in their given order, so that each worker starts ZooKeeper only once.
test-python: tools wheel zookeeper checker
	$(PYTEST) $(PYTHON_SUITES) -m 'not alone' --numprocesses $(WORKERS) --dist loadfile \
	    --no-loadscope-reorder
	$(PYTEST) $(PYTHON_SUITES) -m alone

test-java: tools
	$(MAVEN) test

test-languages: clients
	PATH="$(CURDIR)/build/release/bin:$$PATH" $(PYTEST) tests/languages

# The ABI's baseline describes the library as it ships, which a sanitized one is not.
test-sanitizers: tools
	status=0; for preset in asan tsan; do \
	  cmake --preset $$preset --log-level WARNING && \
	  cmake --build build/$$preset && \
	  ctest --test-dir build/$$preset --output-on-failure --exclude-regex '^abi$$' || status=1; \
	done; exit $$status

fuzz: tools
	@$(INSTALL_DEPS) --fuzz
	cmake --preset fuzz --log-level WARNING
	cmake --build build/fuzz --target covey_fuzz
	tests/fuzz/run build/fuzz/tests/fuzz/covey_fuzz $(SECONDS) $(TARGETS)

abi-baseline: configure
	cmake --build build/release --target libcovey.so
	tests/capi/abi update build/release/lib/libcovey.so

# Not isolated, because pip fetches the build requirements.
test-install: dist
	@$(INSTALL_DEPS) --release
	$(VENV)/bin/pytest tests/install --ignore tests/install/release $(ARGS)

test-release: release
	@$(INSTALL_DEPS) --release
	$(PIP) install --force-reinstall --no-deps --no-index --only-binary :all: --find-links dist covey
	$(VENV)/bin/pytest tests/install $(ARGS)

.PHONY: test-container test-upgrade

# Podman and debootstrap need root.
test-container: dist build/container/base.tar build/container/kubernetes/bin/kubectl
	@$(INSTALL_DEPS) --container
	PATH="$(CURDIR)/build/container/kubernetes/bin:$$PATH" $(PYTEST) --timeout 300 tests/container $(ARGS)

build/container/base.tar:
	@$(INSTALL_DEPS) --container
	rm -rf $(@D)/base && mkdir -p $(@D)
	debootstrap --variant=minbase trixie $(@D)/base
	tar --create --file $@ --directory $(@D)/base .

build/container/kubernetes/bin/kubectl:
	micromamba create --quiet --yes --override-channels --channel conda-forge \
	    --prefix $(CURDIR)/build/container/kubernetes etcd kubernetes-client kubernetes-server

test-upgrade: tools wheel $(PREVIOUS_VENV)/bin/covey
	PREVIOUS_VENV=$(PREVIOUS_VENV) $(PYTEST) tests/upgrade $(ARGS)

# A release is built by its own Makefile, which installs its wheel in a venv of its own.
build/previous/%/build/venv/bin/covey:
	mkdir -p build/previous/$*
	git archive --output build/previous/$*.tar $*
	tar --extract --file build/previous/$*.tar --directory build/previous/$*
	$(MAKE) --directory build/previous/$* wheel

# Other projects' clients and tests. kazoo's need older libraries, and so a venv of their own.
COMPAT := $(CURDIR)/build/compat
SUITES := tests/compat/suites
APPLICATIONS := dubbo kafka patroni spring

compat: tools wheel zookeeper $(COMPAT)/requirements.txt $(APPLICATIONS:%=build/applications/%)
	@$(INSTALL_DEPS) --compat
	$(CC) -Wall -Wextra -Werror -DTHREADED -o $(COMPAT)/c_client $(SUITES)/c_client.c -lzookeeper_mt
	cd $(SUITES)/go_client && go build -buildvcs=false -o $(COMPAT)/go_client
	PATH="$(COMPAT):$$PATH" $(PYTEST) $(SUITES)/native_clients.py
	$(PYTEST) --timeout 400 $(APPLICATIONS:%=$(SUITES)/applications/%.py)
	PYTHONPATH=tests $(ISOLATE) $(COMPAT)/venv/bin/python -m compat.suites.kazoo_suite $(COMPAT)/kazoo

$(COMPAT)/requirements.txt: $(SUITES)/requirements.txt tests/harness/pom.xml | tools
	rm -rf $(COMPAT)
	$(PYTHON) -m venv $(COMPAT)/venv
	$(COMPAT)/venv/bin/pip --quiet --disable-pip-version-check install --requirement $<
	cp $< $@

# A failed download leaves no folder that could be taken for an installation.
build/applications/%: $(SUITES)/applications/%.pom | tools
	rm -rf $@ $@.new
	mvn --batch-mode --quiet --file $< dependency:copy-dependencies -DoutputDirectory=$(CURDIR)/$@.new
	mv $@.new $@

build/applications/%: $(SUITES)/applications/%.txt | tools
	rm -rf $@
	$(PYTHON) -m venv $@
	$@/bin/pip --quiet --disable-pip-version-check install --requirement $< || { rm -rf $@; false; }

compat-curator: tools wheel build/curator/jars/pom.xml
	PYTHONPATH=tests python -m compat.suites.curator_suite build/curator $(ARGS)

build/curator/jars/pom.xml: $(SUITES)/curator/pom.xml tests/harness/pom.xml | tools
	rm -rf build/curator
	mvn --batch-mode --quiet --file $< dependency:copy-dependencies -DoutputDirectory=$(CURDIR)/$(@D)
	cp $< $@

differential: tools wheel zookeeper
	$(PYTEST) tests/compat/test_differential.py --capture no --programs $(PROGRAMS) $(ARGS)

sim: configure
	cmake --build build/release --target covey_sim
	build/release/tests/sim/covey_sim 1 $(SEEDS)

.PHONY: faults sweep checker scale stalls

faults: wheel checker
	PYTHONPATH=tests $(ISOLATE) python -m faults.soak --minutes $(MINUTES) $(ARGS)

# It starts thousands of servers, so it runs the program itself and not the wheel's Python script.
sweep: command
	PATH="$(CURDIR)/build/release/bin:$$PATH" PYTHONPATH=tests $(ISOLATE) python -m faults.sweep $(ARGS)

checker: tools
	cd tests/faults/checker && go build -buildvcs=false -o $(CURDIR)/build/faults/checker

scale: tools wheel
	PYTHONPATH=tests $(ISOLATE) python -m scale $(ARGS)

stalls: tools wheel
	PYTHONPATH=tests $(ISOLATE) python -m stalls $(ARGS)

.PHONY: bench-feeds bench-variety bench-etcd etcd command

BENCH := PATH="$(CURDIR)/build/release/bin:$$PATH" PYTHONPATH=tests $(ISOLATE) python -m bench

bench: command zookeeper
	$(BENCH) $(ARGS)

bench-clients bench-feeds bench-variety: bench-%: clients command
	$(BENCH).$* $(ARGS)

bench-feeds: etcd

bench-etcd: command zookeeper etcd
	$(BENCH).etcd $(ARGS)

etcd:
	cd tests/bench/etcd && go build -buildvcs=false -o $(CURDIR)/build/etcd/ tool ./reader

command: configure
	cmake --build build/release --target covey_cli

# Style

CONFIGURE_LINT = cmake --preset lint --log-level WARNING \
    -DPython_EXECUTABLE=$(CURDIR)/$(VENV)/bin/python \
    -Dpybind11_DIR="$$($(VENV)/bin/pybind11-config --cmakedir)"
TIDY := $(VENV)/bin/run-clang-tidy.py -quiet -hide-progress
SOURCE_PATTERNS := $(SOURCE_DIRS:%=$(CURDIR)/%/)

lint: tools
	$(VENV)/bin/pytest --quiet tests/lint
	$(VENV)/bin/python tests/lint/includes.py
	@$(VENV)/bin/clang-format --dry-run --Werror $(C_FILES)
	cd tests/faults/checker && gofmt -d . | { ! grep .; } && go vet -buildvcs=false
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy --strict python/covey examples
	$(CONFIGURE_LINT) -B build/lint-unity -DCMAKE_UNITY_BUILD=ON
	$(TIDY) -p build/lint-unity -checks=-bugprone-suspicious-include '/Unity/' $(SOURCE_PATTERNS)

.PHONY: lint-each-file

lint-each-file: tools
	$(CONFIGURE_LINT)
	$(TIDY) -p build/lint $(SOURCE_PATTERNS)

format: tools
	@$(VENV)/bin/clang-format -i $(C_FILES)
	$(VENV)/bin/ruff check --fix-only
	$(VENV)/bin/ruff format

# Building

build: configure
	cmake --build build/release

configure: tools
	cmake --preset release --log-level WARNING

# Builds the wheel and installs it in $(VENV). ccache spares it from compiling the core again,
# as long as the compiler goes by the same name as in a plain CMake build.
wheel: build-tools
	rm -f build/wheel/*.whl
	CXX="$${CXX:-c++}" NINJA_STATUS="[%f of %t, %e s] " \
	    $(VENV)/bin/pip --verbose --disable-pip-version-check wheel --no-build-isolation --no-deps \
	    --wheel-dir build/wheel --config-settings build-dir=build/wheel .
	$(PIP) install --force-reinstall --no-deps build/wheel/*.whl

jar: tools
	$(MAVEN) --quiet package -DskipTests

# Maven asks for this, so that it also works without make.
java-native: configure
	cmake --build build/release --target covey_java

clients: wheel jar zookeeper
	cmake --build build/release --target libcovey.so

.PHONY: release test-release

release: tools
	packaging/release/install-toolchain
	packaging/release/build

dist: configure wheel jar
	rm -rf dist
	cmake --preset deb --log-level WARNING -DCPACK_OUTPUT_FILE_PREFIX=$(CURDIR)/dist
	cmake --build build/deb --target package
	$(VENV)/bin/auditwheel repair --plat manylinux_2_34_$(shell uname -m) --wheel-dir dist \
	    build/wheel/*.whl
	$(VENV)/bin/python -m build --sdist --no-isolation --outdir dist
	cp java/target/*.jar dist/

clean:
	rm -rf build dist java/target

# Set-up

build-tools: $(VENV)/requirements-build.txt
	@$(INSTALL_DEPS)

tools: build-tools $(VENV)/requirements-dev.txt
	@$(INSTALL_DEPS) --all

$(VENV)/bin/pip:
	@$(INSTALL_DEPS)
	$(PYTHON) -m venv $(VENV)

$(VENV)/requirements-%.txt: packaging/requirements-%.txt | $(VENV)/bin/pip
	$(PIP) install --requirement $<
	cp $< $@

zookeeper: build/zookeeper/pom.xml

build/zookeeper/pom.xml: tests/harness/pom.xml | tools
	rm -rf $(@D)
	mvn --batch-mode --quiet --file $< dependency:copy-dependencies -DoutputDirectory=$(CURDIR)/$(@D)
	cp $< $@
