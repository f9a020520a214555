# Puts the unpacked projects in their places, by renaming alone. It can run again.
set -eu
cd "$STAGE"
cd /projects
# What earlier restores have left goes with the stage. One that still waits then unpacks again.
for earlier in .before-restore-* .restoring-*; do
  [[ $earlier == "$ASIDE" || /projects/$earlier == "$STAGE" || ! -d $earlier ]] || mv -T "$earlier" "$STAGE/$earlier.$$"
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
