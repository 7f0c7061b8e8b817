# A static binary can go into the sample's image as it is.
export CGO_ENABLED ?= 0

.PHONY: build demo test lint images

build:
	go build -o bin/setpoint ./cmd/setpoint
ifneq ($(shell go env GOHOSTOS),linux)
	GOOS=linux go build -o bin/setpoint-linux ./cmd/setpoint
endif

demo: build
	bin/setpoint demo

# One package at a time, because live tests need the machine to themselves.
test:
	go test -p 1 $(TESTFLAGS) ./...

lint:
	go vet ./...
	golangci-lint run

images:
	images/build
