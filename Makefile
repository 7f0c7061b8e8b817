# A static binary can go into the sample's image as it is.
export CGO_ENABLED ?= 0

VERSION ?= $(shell git describe --tags --always --dirty)
PLATFORMS ?= linux_amd64 linux_arm64 darwin_amd64 darwin_arm64

.PHONY: build demo test test-gallery test-apps test-standins test-protocols test-tofu test-gate test-gate-live test-image test-kube test-history bench lint schema goldens recorded dist image images apps

build:
	go build -o bin/setpoint ./cmd/setpoint
ifneq ($(shell go env GOHOSTOS),linux)
	GOOS=linux go build -o bin/setpoint-linux ./cmd/setpoint
endif

demo: build
	bin/setpoint demo

# The longest live test mostly sleeps, so its package goes first, and the others beside it one at a time.
PACKAGES ?= ./cmd/setpoint ./...
test:
	go test -p 2 $(TESTFLAGS) $(PACKAGES)

# Every demo but the shop's, and its cure, live in Docker.
test-gallery:
	SETPOINT_TEST_GALLERY=1 go test -count=1 -timeout 1h -v -run GalleryLive ./cmd/setpoint

# Each real application RUNS times, after `make apps`. APP=gitea picks one.
RUNS ?= 3
test-apps:
	SETPOINT_TEST_RUNS=$(RUNS) go test -count=1 -timeout 6h -v -run 'TestApps/($(APP))' ./examples/apps

test-standins:
	SETPOINT_TEST_RUNS=$(RUNS) go test -count=1 -timeout 2h -v -run StandIns ./examples/apps

# A known queue behind TLS and a login, over HTTPS and gRPC, as a process and as a service.url.
test-protocols:
	SETPOINT_TEST_PROTOCOLS=1 go test -count=1 -timeout 20m -parallel 4 -v -run BehindALogin ./cmd/setpoint

# The Terraform that is written, judged by the real providers. It needs micromamba.
test-tofu:
	tools=$$(.ci/tofu) && SETPOINT_TEST_TOFU=$$tools go test -count=1 -run Tofu ./controller/platforms

# The gate's error rates, in virtual time. GATE=normal or GATE=two takes the other methods, for much longer.
# TESTFLAGS=-record first records this machine's noise in place of the stored one.
test-gate:
	go test -count=1 -timeout 2h -v -run 'MeetsItsGoals/$(or $(GATE),quick)' ./calibrate/compare -seeds 200 $(TESTFLAGS)

# The same live, RUNS times each for an unchanged and a slower service, after `make images`.
test-gate-live: test-image
	SETPOINT_TEST_RUNS=$(RUNS) go test -count=1 -timeout 2h -v -run BesideANeighbour ./cmd/setpoint

test-image: build
	tar -c -C release Dockerfile -C ../bin setpoint | docker build --quiet --tag setpoint:test -

# On a cluster of its own, which takes root and `make images`, or on CONTEXT. SHORT=1 leaves out what needs metrics-server.
kube-tests = ../bin/cluster.test -test.v -test.timeout 2h -test.parallel 2 $(if $(SHORT),-test.short) $(TESTFLAGS)
test-kube: build $(if $(CONTEXT),,test-image)
	go test -c -o bin/cluster.test ./cluster
ifdef CONTEXT
	cd cluster && SETPOINT_TEST_CONTEXT='$(CONTEXT)' $(kube-tests)
else
	cd cluster && METRICS=$(if $(SHORT),,1) ./run $(kube-tests)
endif

# An hour of the real HPA, scraped by a real Prometheus, and its backtest.
RECORD ?= 1h
test-history:
	SETPOINT_TEST_RECORD=$(RECORD) $(MAKE) test-kube TESTFLAGS='-test.run IsBacktested'

# The generator's benchmarks also need two cores, nginx, k6 and ghz.
bench:
	go test -p 1 -timeout 2h -run '^$$' -bench '$(or $(BENCH),.)' -benchtime 1x ./...

lint:
	go vet ./...
	golangci-lint run
	.ci/actionlint

schema:
	go run ./cmd/setpoint schema >docs/scenario.schema.json

goldens:
	go test ./cmd/setpoint -run Goldens -update

recorded: build
	bin/setpoint tune scenarios/gallery/recorded/scenario.yaml -o bin/recorded --json | \
		jq -c '.runs = [] | .recommendation |= del(.alternatives, .frontier, .levers, .prices)' >bin/recorded.json
	mv bin/recorded.json scenarios/gallery/recorded/result.json
	bin/setpoint tune examples/from-traffic/scenario.yaml -o bin/example
	cp bin/example/plots/change.svg docs/change.svg

dist:
	release/dist $(VERSION) $(PLATFORMS)

image:
	release/image $(VERSION)

images:
	images/build

apps: images
	examples/apps/build
