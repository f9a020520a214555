# Lines `file BYTES FOLDER/NAME`, and `note FOLDER KEY: VALUE` from each manifest that can be read.
home=${REMOTE:+s3:}${REMOTE:-/vault}
only() { bucket "$@" --max-depth 2 --filter '- /.*/**' --filter '- /lost+found/**' --filter "+ /*/$wanted" --filter '- *'; }
wanted='*'
only lsf "$home" --recursive --files-only --format sp --separator ' ' >/scratch/listing
sed 's/^/file /' /scratch/listing
wanted='manifest.yml*'
mkdir /scratch/manifests
only copy "$home" /scratch/manifests
for key in /keys/*; do
  [ -s "$key" ] || continue
  crypt OPENED /scratch/manifests "$key"
  # Each key opens only some.
  rclone copy opened: /scratch/opened --retries 1 --low-level-retries 1 --ignore-existing 2>/dev/null || true
done
for manifest in /scratch/manifests/*/manifest.yml /scratch/opened/*/manifest.yml; do
  [ -e "$manifest" ] || continue
  folder=${manifest%/*}
  FOLDER=${folder##*/} awk '/^[a-z_]+: / { print "note " ENVIRON["FOLDER"] " " $0 }' "$manifest"
done
