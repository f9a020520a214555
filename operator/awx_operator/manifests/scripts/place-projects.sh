# Puts the unpacked projects in their places, by renaming alone. It can run again.
set -eu
cd /projects
for earlier in .before-restore-*; do
  [[ $earlier == "$ASIDE" || ! -d $earlier ]] || mv -T "$earlier" "$STAGE/$earlier" # and go with the stage
done
for new in "$STAGE"/*; do
  [[ -e $new || -L $new ]] || continue
  place=./${new##*/}
  if [[ -e $place || -L $place ]]; then
    [[ $MAY_REPLACE == true && ! -e $ASIDE/$place ]] || continue
    mkdir -p "$ASIDE"
    mv -T "$place" "$ASIDE/$place"
  fi
  mv -T "$new" "$place"
done
