---
# Publishes a release when a tag such as v0.1.0 is pushed. See docs/internals/releasing.md.
name: Release

"on":
  push:
    tags: ["v[0-9]*"]

permissions:
  contents: read

jobs:
  version:
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    outputs:
      version: ${{ steps.names.outputs.version }}
      repository: ${{ steps.names.outputs.repository }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Check that the tag is the package's version
        id: names
        run: |
          version=$(sed -n 's/^version = "\(.*\)"/\1/p' pyproject.toml)
          if [[ $GITHUB_REF_NAME != "v$version" ]]; then
            echo "::error::The tag is $GITHUB_REF_NAME, but pyproject.toml has version $version"
            exit 1
          fi
          echo "version=$version" >>"$GITHUB_OUTPUT"
          # A registry takes only lower case.
          echo "repository=ghcr.io/${GITHUB_REPOSITORY,,}" >>"$GITHUB_OUTPUT"

  test:
    needs: version
    uses: ./.github/workflows/ci.yml

  publish:
    needs: [version, test]
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    permissions:
      contents: write
      packages: write
      id-token: write # Signatures name this workflow, so there is no key to keep.
    env:
      VERSION: ${{ needs.version.outputs.version }}
      REPOSITORY: ${{ needs.version.outputs.repository }}
    defaults:
      run:
        shell: bash # With pipefail.
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: docker/setup-qemu-action@v3
      - uses: docker/setup-buildx-action@v3
      - uses: sigstore/cosign-installer@v4.0.0
      - uses: docker/login-action@v3
        with:
          registry: ghcr.io
          username: ${{ github.actor }}
          password: ${{ github.token }}

      - name: Build and push the image, with its SBOM and provenance
        id: image
        uses: docker/build-push-action@v6
        with:
          context: .
          platforms: linux/amd64,linux/arm64
          push: true
          tags: ${{ env.REPOSITORY }}:${{ env.VERSION }}
          build-args: OPERATOR_COMMIT=${{ github.sha }}
          labels: |
            org.opencontainers.image.source=${{ github.server_url }}/${{ github.repository }}
            org.opencontainers.image.revision=${{ github.sha }}
            org.opencontainers.image.version=${{ env.VERSION }}
          sbom: true
          provenance: mode=max

      - name: Start the image on each platform, sign it, and build the files that name it
        env:
          DIGEST: ${{ steps.image.outputs.digest }}
        run: |
          image=$REPOSITORY:$VERSION@$DIGEST
          make dist IMG="$image"
          for platform in amd64 arm64; do
            docker run --rm --platform "linux/$platform" --entrypoint awx-operator "$image" crds >/dev/null
            docker image rm "$REPOSITORY@$DIGEST"
            sbom=sbom-$platform.spdx.json
            docker buildx imagetools inspect "$image" \
              --format "{{ json (index .SBOM \"linux/$platform\").SPDX }}" >"dist/$sbom"
            (cd dist && jq --exit-status '.packages | length > 0' "$sbom" && sha256sum "$sbom" >>SHA256SUMS)
          done
          cosign sign --yes --recursive "$REPOSITORY@$DIGEST"

      - name: Push and sign the chart
        run: |
          helm=$(.venv/bin/python -c 'from kube_sandbox.tools import tool; print(tool("helm"))')
          "$helm" push "dist/awx-operator-$VERSION.tgz" "oci://$REPOSITORY/charts" 2>&1 | tee "$RUNNER_TEMP/pushed"
          cosign sign --yes "$REPOSITORY/charts/awx-operator@$(sed -n 's/^Digest: //p' "$RUNNER_TEMP/pushed")"

      - name: Sign the checksums, and publish the files
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          cosign sign-blob --yes --bundle dist/SHA256SUMS.sigstore.json dist/SHA256SUMS
          cat >"$RUNNER_TEMP/notes.md" <<END
          Read the [changelog]($GITHUB_SERVER_URL/$GITHUB_REPOSITORY/blob/$GITHUB_REF_NAME/CHANGELOG.md) before you upgrade.

          The image is \`$REPOSITORY:$VERSION\`. Apply \`install.yaml\`, or install the chart:

              helm upgrade --install awx-operator oci://$REPOSITORY/charts/awx-operator --version $VERSION -n awx --create-namespace
          END
          gh release create "$GITHUB_REF_NAME" dist/* --verify-tag --notes-file "$RUNNER_TEMP/notes.md"
