GOLANGCI_LINT ?= go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.12.2
ACTIONLINT ?= go run github.com/rhysd/actionlint/cmd/actionlint@v1.7.12
GOVULNCHECK ?= go run golang.org/x/vuln/cmd/govulncheck@v1.10.0
PYTHON ?= /usr/bin/python3
BIN := $(CURDIR)/bin/sursa-sim

# There is no cgo. With one setting for all targets, they share what they compile.
export CGO_ENABLED := 0

.PHONY: build test matrix race race-tests race-matrix build-race lint types fuzz examples interop faults faults-focused faults-servers bench bench-go picture vuln dist check-dist

build:
	go build -o $(BIN) .

# The tests mostly wait, so more of them run at once than there are cores. lint does the vetting.
GO_TEST := go test -vet=off -p 4 -parallel 8

# Needs only Go.
test:
	$(GO_TEST) ./...

# Runs check on every flaw and every correct variant of the reference receiver.
matrix:
	MATRIX=1 $(GO_TEST) ./internal/receiver

race: race-tests race-matrix

race-tests:
	CGO_ENABLED=1 $(GO_TEST) -race -short $$(go list ./... | grep -v '/internal/receiver$$')

race-matrix:
	CGO_ENABLED=1 MATRIX=1 $(GO_TEST) -race -short ./internal/receiver

# Compiles what race needs, and runs nothing.
build-race:
	CGO_ENABLED=1 go list -race -export -deps -test ./... >/dev/null

# What is compiled only to be vetted need not be optimised.
CROSS_VET := go vet -gcflags='all=-N -l -dwarf=false'

lint:
	go vet ./...
	GOOS=windows $(CROSS_VET) .
	GOOS=darwin $(CROSS_VET) .
	$(GOLANGCI_LINT) run ./...
	go mod tidy -diff
	for module in examples/receivers/go interop/faults/go; do \
		(cd $$module && go vet ./... && $(GOLANGCI_LINT) run ./... && go mod tidy -diff) || exit; \
	done
	$(ACTIONLINT) examples/github-actions/sursa.yml

# Checks the sources that are not Go. The examples and interop check their own.
types: interop/faults/node_modules packaging/node_modules
	shellcheck .ci/run scripts/*.sh interop/run.sh examples/receivers/check.sh
	mypy --strict scripts/screenshot.py
	cd packaging && npx tsc
	cd interop/faults && npx tsc
	cd interop/faults && mypy --python-executable $(PYTHON) *.py && mypy --python-executable $(PYTHON) python

%/node_modules: %/package-lock.json
	cd $* && npm ci --no-audit --no-fund

fuzz:
	go test ./scenarios -run '^$$' -fuzz FuzzParse -fuzztime 1m

# These two need Node and the Debian packages that .ci/run lists.
examples: build
	SURSA_SIM=$(BIN) examples/receivers/check.sh

interop: build
	SURSA_SIM=$(BIN) interop/run.sh

# Breaks real databases and queues under test receivers. For one row: make faults ARGS=node/lease
faults: build interop/faults/node_modules
	SURSA_SIM=$(BIN) $(PYTHON) interop/faults/run.py $(ARGS)

# The same rows, each on just the probes that concern it.
faults-focused: build interop/faults/node_modules
	SURSA_SIM=$(BIN) $(PYTHON) interop/faults/run.py --focus --jobs 10 $(ARGS)

# Starts those servers and prints their URLs, until Ctrl-C.
faults-servers:
	@$(PYTHON) interop/faults/servers.py

# Prints the tables of docs/performance.md. For some of them: make bench ARGS="-only rates,check"
bench: build
	go run ./internal/bench $(ARGS) $(BIN)

bench-go:
	go test -p 1 -run '^$$' -bench . ./...

picture: build interop/faults/node_modules
	$(PYTHON) interop/faults/servers.py scripts/screenshot.py $(BIN) docs

vuln:
	$(GOVULNCHECK) ./...

dist:
	scripts/dist.sh

check-dist: dist
	scripts/check-dist.sh
