DENO := .tools/deno
export DENO_NO_UPDATE_CHECK := 1

PREFIX ?= /usr/local
TESTS ?= tests
FUZZ_SECONDS ?= 300
# The version of Deno that the binary must hold: the pinned one, or 1.41.0. Empty: the first that can be had.
# It is remembered, so that a later `make install` does not build another.
RUNTIME ?= $(file <.tools/runtime)

VERSION := $(shell sed -n 's/.*"version": "\(.*\)".*/\1/p' deno.json)
ARCH := $(shell dpkg --print-architecture)
RELEASE := ibtool-$(VERSION)-linux
SOURCE_DIRS := $(wildcard base diagnosis ffi mad rdma fabric cli)
# The report's script is checked apart, so that no other code sees the DOM's types.
PAGE := fabric/render/html/page
SOURCES := mod.ts deno.json LICENSE $(wildcard scripts/*.ts) $(shell find $(SOURCE_DIRS) -type f)
LAB_PACKAGES := ibsim-utils opensm infiniband-diags ibutils gcc libc6-dev time
TEST_PACKAGES := $(LAB_PACKAGES) libibumad-dev libibmad-dev libmnl-dev librdmacm-dev linux-libc-dev tcl8.6-dev \
	iproute2 rdmacm-utils ibverbs-utils ibverbs-providers libtcl8.6 tshark qemu-system-x86 busybox-static kmod cpio xz-utils \
	prometheus chromium fonts-dejavu-core graphviz tmux git man-db zsh fish acl attr \
	slurmctld slurmd slurm-client clustershell pdsh ethtool pciutils
# Today's C tools, beside Debian's, and the glibc of RHEL 8.
TEST_TOOLS := .tools/rdma-core-65.0/installed .tools/sysroot_linux-64-2.28/installed

.PHONY: run build test test-quick test-tools check fmt docs fuzz bench dist dist-arm64 install FORCE
.DELETE_ON_ERROR:
.SECONDARY:

build: dist/ibtool

run: $(DENO)
	@$(DENO) run -A scripts/first_run.ts $(ARCH) .tools/lib-$(ARCH)

test: check build test-tools
	@$(DENO) run -A scripts/run_tests.ts $(TESTS)

test-quick: $(DENO)
	@$(DENO) run -A scripts/run_tests.ts tests/unit

test-tools: $(TEST_TOOLS)
	@scripts/install-packages $(TEST_PACKAGES)

check: $(DENO)
	$(DENO) fmt --check
	$(DENO) lint
	scripts/lint-shell
	$(DENO) check -q mod.ts scripts bench $$(find $(SOURCE_DIRS) -name '*.ts' -not -path '$(PAGE)/*')
	$(DENO) check -q $(PAGE)/main.ts

fmt: $(DENO)
	$(DENO) fmt -q

docs: $(DENO)
	$(DENO) run -A scripts/reference.ts markdown >docs/commands.new && mv docs/commands.new docs/commands.md

fuzz: $(DENO)
	FUZZ_SECONDS=$(FUZZ_SECONDS) $(DENO) test -A --no-check tests/unit/fuzz_test.ts

bench: build
	@scripts/install-packages $(LAB_PACKAGES)
	@$(DENO) run -A bench/main.ts $(BENCH)

dist: dist/$(RELEASE)-$(ARCH).tar.gz
dist-arm64: dist/$(RELEASE)-arm64.tar.gz

install: dist/$(RELEASE)-$(ARCH)/ibtool
	install -D -m 755 $< "$(DESTDIR)$(PREFIX)/bin/ibtool"
	install -D -m 644 $(<D)/man/ibtool.8 "$(DESTDIR)$(PREFIX)/share/man/man8/ibtool.8"
	install -D -m 644 $(<D)/completions/ibtool.bash "$(DESTDIR)$(PREFIX)/share/bash-completion/completions/ibtool"
	install -D -m 644 $(<D)/completions/_ibtool "$(DESTDIR)$(PREFIX)/share/zsh/site-functions/_ibtool"
	install -D -m 644 $(<D)/completions/ibtool.fish "$(DESTDIR)$(PREFIX)/share/fish/vendor_completions.d/ibtool.fish"
	install -d "$(DESTDIR)$(PREFIX)/share/ibtool"
	cp -r $(<D)/types "$(DESTDIR)$(PREFIX)/share/ibtool/"
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/share/doc/ibtool" $(<D)/LICENSES.txt $(<D)/CHANGELOG.md $(<D)/docs/* $(<D)/packaging/*

$(DENO): package-lock.json
	@scripts/install-tools

.tools/rdma-core-%/installed:
	@scripts/install-conda-package rdma-core=$* $(@D)

.tools/sysroot_linux-64-%/installed:
	@scripts/install-conda-package sysroot_linux-64=$* $(@D)

# It changes when RUNTIME does, so that a binary with another runtime is built again.
.tools/runtime: FORCE | $(DENO)
	@echo "$(RUNTIME)" | cmp -s - $@ || echo "$(RUNTIME)" >$@

.tools/lib-%:
	@scripts/fetch-libraries $* $@

dist/ibtool: $(DENO) .tools/runtime .tools/lib-$(ARCH) $(SOURCES)
	@mkdir -p dist
	$(DENO) run -A scripts/build.ts $@ --libraries .tools/lib-$(ARCH) --runtime "$(RUNTIME)"

dist/ibtool-arm64: dist/ibtool .tools/lib-arm64
	$(DENO) run -A scripts/build.ts $@ --libraries .tools/lib-arm64 --runtime "$(RUNTIME)" --target aarch64-unknown-linux-gnu

dist/$(RELEASE)-$(ARCH)/ibtool: dist/ibtool README.md CHANGELOG.md $(wildcard docs/* packaging/*)
	scripts/stage $< $(@D)

dist/$(RELEASE)-%/ibtool: dist/ibtool-%
	scripts/stage $< $(@D)

dist/%.tar.gz: dist/%/ibtool
	tar -C dist --owner=0 --group=0 -czf $@ $*
	cd dist && sha256sum $(@F) >$(@F).sha256
