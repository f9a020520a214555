# Drops the data that a restore has replaced. What is neither AWX's nor in the backup goes back to its place.
if has_schema "$ASIDE"; then
  drop_own "$ASIDE" "present or family ~ '$awx_tables'" "$SCHEMA"
  move_own "$ASIDE" "$SCHEMA"
  sql "drop schema $ASIDE"
fi
# A dump carries no statistics. Catalogs that this role may not analyze only give warnings.
sql "set client_min_messages = error; analyze"
echo "The old data is dropped."
