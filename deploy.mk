# The Operator SDK's usual targets, and the tests that need a cluster. See docs/reference/deployment.md.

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
  '- target: {kind: Deployment}' '  patch: |' '    $(set_image)' >"$$dir/kustomization.yaml"
endef
set_image = [{"op": "replace", "path": "/spec/template/spec/containers/0/image", "value": "$(IMG)"}]
# See config/keep.
KEEP := awx.ansible.com/keep
KEEPERS := validatingadmissionpolicybindings,validatingadmissionpolicies

.PHONY: docker-build docker-push deploy undeploy uninstall molecule test-node

docker-build: ## Build the image IMG
	$(CONTAINER_TOOL) build --build-arg OPERATOR_COMMIT=$$(git describe --always --dirty) $(BUILD_ARGS) --tag $(IMG) .

docker-push: ## Push the image IMG
	$(CONTAINER_TOOL) push $(IMG)

deploy: ## Install the CRDs and the operator, with the image IMG, in NAMESPACE
	@$(with_overlay); $(KUBECTL) apply --kustomize "$$dir"
	$(KUBECTL) wait --for=condition=Established --filename config/crd/bases

undeploy: ## Remove the operator from NAMESPACE; every AWX keeps running
	@$(with_overlay); $(KUBECTL) delete --ignore-not-found --selector='!$(KEEP)' --kustomize "$$dir"

# The CRDs go first, while the operator can still run finalizers. Namespaces hold the data, and stay.
uninstall: ## Remove the CRDs too, and so every AWX in the cluster; needs DELETE_EVERY_AWX=yes
	@test "$(DELETE_EVERY_AWX)" = yes || { echo 'This deletes every AWX in the cluster, so it needs' \
	  'DELETE_EVERY_AWX=yes. `make undeploy` removes only the operator.' >&2; exit 1; }
	$(KUBECTL) label crds,namespaces --selector=$(KEEP) $(KEEP)-
	$(KUBECTL) delete --ignore-not-found --timeout=5m --kustomize config/crd
	@$(MAKE) --no-print-directory undeploy
	@set -e; for name in $$($(KUBECTL) get clusterroles,$(KEEPERS) --selector=$(KEEP) --output=name); do \
	  $(KUBECTL) patch $$name --type=merge --patch='{"metadata":{"finalizers":null,"labels":null}}'; \
	  $(KUBECTL) delete --ignore-not-found $$name; done

molecule: $(BIN)/.installed ## Run the molecule scenario SCENARIO: sandbox, default or kind
	PATH="$(abspath $(BIN)):$$PATH" OPERATOR_IMAGE=$(IMG) molecule test --scenario-name $(SCENARIO)

test-node: $(BIN)/.installed ## Run the tests that need real pods; as root, with ../shared/lab
	$(BIN)/pytest -m node --timeout 1800 tests/node
