# The Operator SDK's usual targets, and the tests that need a cluster. See docs/install.md.

IMG ?= localhost/awx-operator:$(shell sed -n 's/^version = "\(.*\)"/\1/p' pyproject.toml)
NAMESPACE ?= awx
# A folder under config/, such as overlays/all-namespaces.
OVERLAY ?= default
CONTAINER_TOOL ?= $(shell command -v docker >/dev/null && echo docker || echo podman)
BUILD_ARGS ?=
KUBECTL ?= kubectl
SCENARIO ?= sandbox

# Writes a kustomization into a new folder $$dir, so that no tracked file is edited.
define with_overlay
set -e; dir=$$(mktemp -d config/.overlay-XXXXXX); trap 'rm -r "$$dir"' EXIT; \
printf '%s\n' 'namespace: "$(NAMESPACE)"' 'resources: ["../$(OVERLAY)"]' 'patches:' \
  '- target: {kind: $(1)}' '  patch: |' '    $(2)' >"$$dir/kustomization.yaml"
endef
set_image = [{"op": "replace", "path": "/spec/template/spec/containers/0/image", "value": "$(IMG)"}]
leave_out = {"$$patch": "delete", "apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "any"}}

.PHONY: docker-build docker-push deploy undeploy molecule test-node

docker-build: ## Build the image IMG
	$(CONTAINER_TOOL) build --build-arg OPERATOR_COMMIT=$$(git describe --always --dirty) $(BUILD_ARGS) --tag $(IMG) .

docker-push: ## Push the image IMG
	$(CONTAINER_TOOL) push $(IMG)

deploy: ## Install the CRDs and the operator, with the image IMG, in NAMESPACE
	@$(call with_overlay,Deployment,$(set_image)); $(KUBECTL) apply --kustomize "$$dir"
	$(KUBECTL) wait --for=condition=Established --filename config/crd/bases

# The CRDs go first, while the operator can still run finalizers. The namespace holds the data, and stays.
undeploy: ## Remove the operator, the CRDs and so every AWX; keep databases and Secrets
	$(KUBECTL) delete --ignore-not-found --timeout=5m --kustomize config/crd
	@$(call with_overlay,Namespace,$(leave_out)); $(KUBECTL) delete --ignore-not-found --kustomize "$$dir"

molecule: $(BIN)/.installed ## Run the molecule scenario SCENARIO: sandbox, default or kind
	PATH="$(abspath $(BIN)):$$PATH" OPERATOR_IMAGE=$(IMG) molecule test --scenario-name $(SCENARIO)

test-node: $(BIN)/.installed ## Run the tests that need real pods; as root, with ../shared/lab
	$(BIN)/pytest -m node --timeout 1800 tests/node
