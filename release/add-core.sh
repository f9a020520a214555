#!/bin/sh
# In the image's build: adds ansible-core of the minor version $1, and the kubernetes.core that goes with it.
set -eu
if [ ! -f "cores/$1.txt" ]; then
  echo "ANSIBLE_CORE is $1, but must be one of: $(cd cores && echo *.txt | sed 's/\.txt//g')" >&2
  exit 1
fi
pins="--constraint=constraints.txt --constraint=cores/$1.txt"
# shellcheck disable=SC2086
pip install --quiet $pins ansible-core
# One collection out of the `ansible` bundle: pinned with the rest, and no second registry to mirror.
# shellcheck disable=SC2086
pip install --quiet $pins --no-deps --no-compile --target /tmp/bundle ansible
collections=$(python3 -c 'import site; print(site.getsitepackages()[0])')/ansible_collections
mkdir -p "$collections/kubernetes"
mv /tmp/bundle/ansible_collections/kubernetes/core "$collections/kubernetes/"
rm -rf /tmp/bundle "$collections/kubernetes/core/docs" "$collections/kubernetes/core/tests"
python3 -m compileall -q "$collections"
