# Each generator and the linter has a module of its own under tools/, so the product depends on none of them.
tool = go tool -modfile=tools/$(1)/go.mod $(2)

.PHONY: help demo test generate stale lint

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-10s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

demo: ## Start the demo
	go run ./cmd/bridle demo

test: ## Install what the tests need, if it is missing, and run them
	@.ci/install
	go test -parallel 6 ./...

generate: ## Generate code from the SQL and the templates
	$(call tool,sqlc,sqlc) generate
	$(call tool,templ,templ) generate -include-version=false -log-level warn

stale: ## Fail if generated code or go.mod is out of date
	@before=$$(git diff | cksum; git ls-files --others --exclude-standard); $(MAKE) --no-print-directory generate && \
	test "$$before" = "$$(git diff | cksum; git ls-files --others --exclude-standard)" || { echo "Generated code was stale: commit what make generate wrote."; exit 1; }
	go mod tidy -diff

lint: ## Run go vet and golangci-lint on all code and tests
	go vet ./...
	$(call tool,lint,golangci-lint) run ./...
