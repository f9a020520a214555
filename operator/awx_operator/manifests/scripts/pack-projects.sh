# AWX can make the rest again: what begins with `_` or `.`, and its lock files.
cd /projects || exit
manual=()
for entry in *; do
  [[ $entry == _* || $entry == lost+found || ! (-d $entry || -L $entry) ]] || manual+=("./$entry")
done
# What this user cannot read, AWX cannot either. Status 1 says that a file changed while it was read.
attempt tar --create --gzip --file=/scratch/projects.tar.gz --ignore-failed-read --files-from=/dev/null "${manual[@]}" ||
  [[ $? == 1 ]] || refuse JobFailed "The manual projects cannot be packed: $(cause)"
# tar would fill such a file up with zeros.
! harm=$(grep -m 1 -E 'Read error|File shrank|Input/output error|Stale file' /scratch/errors) ||
  refuse JobFailed "The manual projects cannot be packed: $harm"
grep -m 1 'Permission denied' /scratch/errors | cut -c 1-300 >/scratch/unread
