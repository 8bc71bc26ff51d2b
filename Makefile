# Works with GNU make from 3.81, which is what macOS has.

GO ?= go
export CGO_ENABLED = 0

ifndef VERSION
VERSION := $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
endif
LDFLAGS := -s -w -X main.version=$(VERSION)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64

PACKAGES ?= ./...
CONCURRENT ?= ./snapshot ./restore ./internal/cloud/... ./internal/etcddata/blocks ./internal/health/... ./internal/wait \
	./internal/store/... ./internal/tests/robustness ./internal/ui
BENCH ?= .
FUZZTIME ?= 30s
SEEDS ?= 1000

# Tests trade memory for time, and spare each TLS handshake a post-quantum key exchange.
FAST := GOGC=400 GODEBUG=tlsmlkem=0

# The tools have a module of their own, so that they add nothing to lifeboat's.
TOOL := $(GO) tool -modfile=tools/lint/go.mod

.PHONY: build install demo test e2e race lint vuln bench fuzz robustness histories docs dist clean help

build: ## Build lifeboat and lifeboat-sandbox into bin/
	$(GO) build -ldflags '$(LDFLAGS)' -o bin/ ./cmd/lifeboat ./cmd/lifeboat-sandbox

install: ## Install lifeboat into $GOBIN, or else ~/go/bin
	$(GO) install -ldflags '$(LDFLAGS)' ./cmd/lifeboat

demo: build ## Undo two mistakes in a practice cluster, then lose and restore its data
	@sh scripts/demo.sh bin

test: ## Run the tests that need only Go
	$(FAST) $(GO) test -timeout 20m $(PACKAGES)

e2e: ## Run the tests that need other programs; .ci/run installs them
	$(GO) test -tags e2e -run E2E -timeout 40m $(PACKAGES)

# With -race, Go 1.26 crashes if two threads start timers that are already due in one synctest bubble. Hence -cpu 1.
# The detector goes by the order of events, so it finds races on one thread too.
race: ## Run the tests of the concurrent packages under the race detector, which needs a C compiler
	CGO_ENABLED=1 $(GO) test -race -short -cpu 1 -timeout 40m $(CONCURRENT)

lint: ## Run golangci-lint, over the e2e tests too
	$(TOOL) golangci-lint run $(PACKAGES)

vuln: ## Look for known vulnerabilities in what lifeboat calls
	$(TOOL) govulncheck $(PACKAGES)

bench: ## Run the benchmarks, one package at a time; BENCH=REGEXP chooses some
	$(GO) test -tags e2e -p 1 -run '^$$' -bench '$(BENCH)' -timeout 2h $(PACKAGES)

fuzz: ## Run each fuzz test for FUZZTIME
	@GO='$(GO)' sh scripts/fuzz.sh $(FUZZTIME) $(PACKAGES)

robustness: ## Run SEEDS restores with faults and kills
	LIFEBOAT_SEEDS=$(SEEDS) $(GO) test ./internal/tests/robustness -run Seeded -count 1 -timeout 6h

histories: ## Run SEEDS random histories of crons, disasters and restores
	$(FAST) LIFEBOAT_SEEDS=$(SEEDS) $(GO) test ./internal/tests/histories ./internal/tests/agreement -run Seeded -count 1 -timeout 6h

docs: ## Write the generated pages of docs/
	$(GO) generate ./...

dist: ## Build an archive for each of PLATFORMS into dist/
	@GO='$(GO)' sh scripts/dist.sh '$(VERSION)' $(PLATFORMS)

clean: ## Remove bin/ and dist/
	rm -rf bin dist

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9]+:.*## / {printf "%-11s %s\n", $$1, $$2}' Makefile
