# Checks a backup, and leaves what the operator needs of it in /scratch/offer.

# offer FILE NAME: in pieces NAME, NAME.1 and so on, of which only the last is short.
offer() {
  local number=0 piece=/scratch/offer/$2
  while dd if="$1" of="$piece" bs="$PIECE_BYTES" skip=$number count=1 2>/dev/null || exit
    (($(stat -c %s "$piece") == PIECE_BYTES)); do
    piece=/scratch/offer/$2.$((++number))
  done
}

mkdir /scratch/offer
for file in $SAVED_FILES manifest.yml; do
  # Upstream's backups have only two of them.
  if [[ $file == awx_object || $file == secrets.yml || -e $file || -n $(sum_of "$file") ]]; then
    check_file "$file"
    (($(stat -Lc %s "$file") <= LARGEST_FILE)) || damaged "$file is over the limit of $((LARGEST_FILE >> 20)) MiB"
    offer "$file" "$file"
  else
    offer /dev/null "$file"
  fi
done
: >/scratch/dump.txt
if [[ $SKIP_DATA != true ]]; then
  check_file tower.db
  learn_facts
fi
[[ ! -d /scratch/sealed ]] || echo "sealed yes" >>/scratch/dump.txt
if [[ $SKIP_PROJECTS != true && (-e projects.tar.gz || -n $(sum_of projects.tar.gz)) ]]; then
  check_file projects.tar.gz
  echo "projects yes" >>/scratch/dump.txt
fi
sed '/^rows /d' /scratch/dump.txt >/scratch/offer/dump.txt
