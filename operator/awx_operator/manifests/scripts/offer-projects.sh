# What the operator asks for first: `SUM BYTES [COMPLAINT]`.
echo "$(sha256sum </scratch/projects.tar.gz | cut -c 1-64) $(stat -Lc %s /scratch/projects.tar.gz) $(</scratch/unread)" \
  >/scratch/offered
