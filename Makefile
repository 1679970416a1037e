DENO := .tools/deno
export DENO_NO_UPDATE_CHECK := 1

SOURCE_DIRS := $(wildcard base ffi mad rdma fabric cli)
SOURCES := mod.ts $(shell find $(SOURCE_DIRS) -type f)
LAB_PACKAGES := ibsim-utils opensm infiniband-diags ibutils gcc libc6-dev binutils
TEST_PACKAGES := $(LAB_PACKAGES) libibumad-dev libibmad-dev libmnl-dev librdmacm-dev linux-libc-dev tcl8.6-dev \
	iproute2 rdmacm-utils ibverbs-utils libtcl8.6 tshark qemu-system-x86 busybox-static kmod cpio xz-utils \
	prometheus chromium fonts-dejavu-core graphviz tmux git man-db zsh fish
TESTS ?= tests

.PHONY: build test check bench fmt
build: dist/ibtool

$(DENO): package-lock.json
	@command -v npm >/dev/null || scripts/install-packages npm
	npm ci --ignore-scripts --no-audit --no-fund --loglevel=error
	@mkdir -p .tools
	@cd .tools && \
		ln -sf ../node_modules/@esbuild/*/bin/esbuild esbuild && ln -sf ../node_modules/@deno/*/deno deno && touch deno

.tools/lib:
	@scripts/install-packages libibumad3 libmnl0 binutils
	@mkdir -p $@ && cp -L $$(dpkg -L libibumad3 libmnl0 | grep -E '\.so\.[0-9]$$') $@/

dist/ibtool: $(DENO) .tools/lib $(SOURCES) deno.json scripts/build.ts
	@mkdir -p dist
	$(DENO) run -A scripts/build.ts $@

fmt: $(DENO)
	$(DENO) fmt -q

check: $(DENO)
	$(DENO) fmt --check
	$(DENO) lint
	$(DENO) check -q mod.ts $(SOURCE_DIRS) scripts bench

test: check build
	@scripts/install-packages $(TEST_PACKAGES)
	@$(DENO) run -A scripts/run_tests.ts $(TESTS)

bench: build
	@scripts/install-packages $(LAB_PACKAGES) time
	@$(DENO) run -A bench/main.ts $(BENCH)
