# Puts back what load-backup.sh has set aside, however far it got.
end_sessions "application_name = 'awx-operator'"
if has_schema "$ASIDE"; then
  drop_own "$SCHEMA"
  sql "alter schema $ASIDE rename to $MOVING"
fi
if has_schema "$MOVING"; then
  move_own "$MOVING" "$SCHEMA"
  sql "drop schema $MOVING"
fi
echo "The database is as it was before the restore."
