GOLANGCI_LINT ?= go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

.PHONY: build test race lint

build:
	CGO_ENABLED=0 go build -o bin/sursa-sim .

test:
	go test ./...

race:
	go test -race ./...

lint:
	go vet ./...
	$(GOLANGCI_LINT) run ./...
