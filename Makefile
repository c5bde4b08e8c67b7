export CGO_ENABLED := 0
# test/programs builds with the same flags, so that no package is compiled twice.
export GOFLAGS := -trimpath -buildvcs=false -gcflags=all=-dwarf=false
# The compiler and the linter are much quicker when they collect less often.
export GOGC ?= 400

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo unknown)
MODULE := github.com/failover-cleanup/failover-cleanup
LINT_VERSION := v2.12.2
LINT := $(CURDIR)/bin/lint-$(LINT_VERSION)/golangci-lint
UNIT = $(shell go list ./... | grep -v /test/e2e)
# In its own folder, go test shows the progress as it comes. Vetting is the work of lint.
E2E := cd test/e2e && go test -vet=off -count=1
PINNED := argocd policy prometheus subscription
# The linter caches findings with their paths, so a cache shared by two checkouts defeats the exclusions by path.
export GOLANGCI_LINT_CACHE := $(CURDIR)/bin/lint-cache

.DEFAULT_GOAL := help
.PHONY: help build demo sandbox sandbox-down programs test test-unit test-race conformance soak bench fuzz lint generate check-generated image dist bin/sandbox

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-16s %s\n", $$1, $$2 }' Makefile

build: ## Write bin/failover-cleanup
	go build -ldflags '-s -X $(MODULE)/pkg/cli.version=$(VERSION)' -o bin/failover-cleanup ./cmd/failover-cleanup

demo: bin/sandbox ## Play a disaster and its clean-up on real programs
	@bin/sandbox demo

sandbox: build bin/sandbox ## Start a hub, east and west as local processes
	@bin/sandbox up

sandbox-down: bin/sandbox ## End the sandbox
	@bin/sandbox down

programs: bin/sandbox ## Build the sandbox's programs into your cache, once
	@bin/sandbox build

test: programs test-unit ## Run all tests
	$(E2E) -timeout 40m

test-unit: ## Run the tests that need no sandbox
	@go test -vet=off -count=1 $(UNIT)

test-race: programs ## Run those, and one clean-up, under the race detector; needs a C compiler
	CGO_ENABLED=1 go test -vet=off -race $(UNIT)
	$(E2E) -run '^TestAVRGThatIsStillPrimaryHoldsTheCleanUp$$' -race-product

conformance: programs ## Run the scenarios on real OCM and Ramen, from OCM_ASSETS and RAMEN_ASSETS
	$(E2E) -timeout 120m -conformance

soak: programs ## Run the scenarios with the races and the sweeps at their full counts, and the upgrade from the first release
	$(E2E) -timeout 180m -tags soak

bench: programs ## Measure against the baselines; BENCH=-full for the full sizes
	go run ./test/cmd/bench $(BENCH)

fuzz: ## Fuzz the file loader and the template renderer, for a minute each
	go test -run '^$$' -fuzz FuzzStream -fuzztime 1m ./pkg/internal/snapshot/load
	go test -run '^$$' -fuzz FuzzRender -fuzztime 1m ./pkg/internal/upstream/argocd

lint: $(LINT) ## Run go vet and golangci-lint on all code
	go vet -tags soak ./...
	$(LINT) run --build-tags soak ./...
	for module in $(PINNED); do \
		(cd test/programs/$$module && $(LINT) run --config $(CURDIR)/.golangci.yml --enable-only errcheck,revive,misspell,unconvert ./...) || exit 1; \
	done

generate: bin/sandbox ## Write the deep-copy code, the CRDs and the command reference
	$$(bin/sandbox controller-gen) object paths=./pkg/apis/... paths=./pkg/internal/upstream/...
	$$(bin/sandbox controller-gen) crd paths=./pkg/apis/... output:crd:dir=manifests/crds
	go run ./release reference > docs/commands.md
	go mod tidy

check-generated: generate ## Fail if a generated file is not current
	git diff --exit-code -- '*zz_generated*' manifests/crds docs/commands.md go.mod go.sum

image: ## Build the image for amd64, arm64, ppc64le and s390x: an archive in dist/, or pushed with IMAGE=registry/name:tag
	go run ./release -version '$(VERSION)' -push '$(IMAGE)' image

dist: ## Pack the binary, the kubectl plugin, the Policies and the alerts into dist/; PLATFORMS=darwin/arm64,… for other machines
	go run ./release -version '$(VERSION)' -platforms '$(PLATFORMS)' dist

bin/sandbox:
	@go build -o $@ ./test/cmd/sandbox

$(LINT):
	GOBIN=$(@D) go install -ldflags=-s github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)
