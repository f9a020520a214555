# The tag of an image does not always tell whether it can run on a backup's schema.
known=$(printf '%s\n' /var/lib/awx/venv/awx/lib*/python*/site-packages/awx/main/migrations/[0-9]*.py |
  sed -n 's|.*/\([0-9]\{4\}\)_.*|\1|p' | sort | tail -n 1)
if [ -n "$known" ] && [ "$known" -lt "$MIGRATION" ]; then
  refuse BackupTooNew "The backup is at migration $MIGRATION, and image $IMAGE ends at $known; \
name a newer image and image_version${CURE:-}"
fi
