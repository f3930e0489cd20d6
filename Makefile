GOLANGCI_LINT ?= go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
ACTIONLINT ?= go run github.com/rhysd/actionlint/cmd/actionlint@v1.7.12
GOVULNCHECK ?= go run golang.org/x/vuln/cmd/govulncheck@v1.10.0
PYTHON ?= /usr/bin/python3
BIN := $(CURDIR)/bin/sursa-sim

.PHONY: build test matrix race lint fuzz examples interop faults faults-servers bench bench-go picture vuln dist check-dist

build:
	CGO_ENABLED=0 go build -o $(BIN) .

# The tests mostly wait, so more of them run at once than there are cores.
GO_TEST := go test -p 4 -parallel 8

# Needs only Go.
test:
	$(GO_TEST) ./...

# Runs check on every flaw and every correct variant of the reference receiver.
matrix:
	MATRIX=1 $(GO_TEST) ./internal/receiver

race:
	MATRIX=1 $(GO_TEST) -race -short ./...

lint:
	go vet ./...
	GOOS=windows go vet .
	GOOS=darwin go vet .
	$(GOLANGCI_LINT) run ./...
	cd examples/receivers/go && go vet ./... && $(GOLANGCI_LINT) run ./...
	$(ACTIONLINT) examples/github-actions/sursa.yml

fuzz:
	go test ./scenarios -run '^$$' -fuzz FuzzParse -fuzztime 1m

# These two need Node and the Debian packages that .ci/run lists.
examples: build
	SURSA_SIM=$(BIN) examples/receivers/check.sh

interop: build
	SURSA_SIM=$(BIN) interop/run.sh

# Breaks real PostgreSQL and Redis servers under test receivers. For one row: make faults ARGS=node/lease
faults: build
	cd interop/faults && npm ci --no-audit --no-fund
	SURSA_SIM=$(BIN) $(PYTHON) interop/faults/run.py $(ARGS)

# Starts those servers and prints their URLs, until Ctrl-C.
faults-servers:
	@$(PYTHON) interop/faults/servers.py

# Prints the tables of docs/performance.md. For some of them: make bench ARGS="-only rates,check"
bench: build
	go run ./internal/bench $(ARGS) $(BIN)

bench-go:
	go test -p 1 -run '^$$' -bench . ./...

picture: build
	cd interop/faults && npm ci --no-audit --no-fund
	$(PYTHON) interop/faults/servers.py scripts/screenshot.py $(BIN) docs

vuln:
	$(GOVULNCHECK) ./...

dist:
	scripts/dist.sh

check-dist: dist
	scripts/check-dist.sh
