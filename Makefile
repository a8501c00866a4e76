# Each generator and the linter has a module of its own under tools/, so the product depends on none of them.
tool = go tool -modfile=tools/$(1)/go.mod $(2)

.PHONY: help demo test test-fast generate stale lint fuzz race bench release

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-10s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

demo: ## Start the demo
	go run ./cmd/bridle demo

test: ## Install what the tests need, if it is missing, and run them
	@.ci/install
	go test -parallel 6 ./...

test-fast: ## Run the tests of single packages, which need no browser
	go test ./internal/... ./web/... ./cmd/bridle

generate: ## Generate code from the SQL and the templates, and the reference and the list of licences from the code
	$(call tool,sqlc,sqlc) generate
	$(call tool,templ,templ) generate -include-version=false -log-level warn
	go run ./cmd/bridle-reference
	go run ./cmd/bridle-licences

stale: ## Fail if generated code or go.mod is out of date
	@before=$$(git diff | cksum; git ls-files --others --exclude-standard); $(MAKE) --no-print-directory generate && \
	test "$$before" = "$$(git diff | cksum; git ls-files --others --exclude-standard)" || { echo "Generated code was stale: commit what make generate wrote."; exit 1; }
	go mod tidy -diff

lint: ## Run go vet and golangci-lint on all code and tests
	go vet ./...
	$(call tool,lint,golangci-lint) run ./...
	lint=$$(go tool -n -modfile=tools/lint/go.mod golangci-lint); for module in bench bench/peers/go; do (cd $$module && go vet ./... && $$lint run ./...) || exit 1; done

COUNT ?= 1
race: ## Run the tests COUNT times under the race detector
	go test -race -count $(COUNT) -parallel 6 -timeout 0 ./...

bench: ## Measure everything in docs/performance.md, in over an hour
	bench/run -tools=1 -repeat=5
	bench/run -repeat=5 -workloads=throughput,step dbos bridle
	go test -p 1 ./e2e/speed ./e2e/knowledge ./e2e/workspace ./e2e/cost ./e2e/files ./e2e/admin ./e2e/triggers -run '^$$' \
		-bench 'History|Waiting|Wide|Soak|Latency|Hundred|Accounts|Attachment|Changes|Storm' -benchtime 1x -timeout 0

FUZZTIME ?= 20s
fuzz: ## Fuzz each parser for FUZZTIME
	@grep -rHo --include='*_test.go' '^func Fuzz[A-Za-z]*' internal | sed 's|/[^/]*:func||' | while read -r package name; do \
	go test "./$$package" -run '^$$' -fuzz "^$$name$$" -fuzztime $(FUZZTIME) || exit 1; done

VERSION = $(shell sed -n 's/^const release = "\(.*\)"/\1/p' cmd/bridle/version.go)
PLATFORMS ?= linux-amd64 linux-arm64 darwin-amd64 darwin-arm64
# Only files that git tracks are packed, so that nothing left in this folder is shipped.
release: ## Build an archive for each platform, and their checksums, in dist/
	rm -rf dist && mkdir -p dist/files
	git ls-files README.md CHANGELOG.md CONTRIBUTING.md docs deploy examples | tar -cf - -T - | tar -C dist/files -xf -
	go run ./cmd/bridle-licences -texts dist/files/THIRD-PARTY-LICENCES.txt
	@for platform in $(PLATFORMS); do name=bridle-$(VERSION)-$$platform; cp -R dist/files dist/$$name && \
	CGO_ENABLED=0 GOOS=$${platform%-*} GOARCH=$${platform#*-} go build -buildvcs=auto -trimpath -ldflags '-s -w' -o dist/$$name/bridle ./cmd/bridle && \
	tar -C dist -czf dist/$$name.tar.gz $$name && rm -r dist/$$name || exit 1; done
	rm -r dist/files
	cd dist && $$(command -v sha256sum || echo shasum -a 256) *.tar.gz > SHA256SUMS && cat SHA256SUMS
