# What a backup and a restore's check both read in a dump.

# schema_of DUMP: the one that AWX is in.
schema_of() { pg_restore --list "$1" | sed -n 's/^[0-9; ]* TABLE DATA \(.*\) django_migrations .*/\1/p' | sed -n 1p; }

# rows_of DUMP SCHEMA TABLE
rows_of() { pg_restore --data-only --schema="$2" --table="$3" --file=- "$1"; }

# migration_of DUMP SCHEMA: the number of AWX's last.
migration_of() {
  rows_of "$1" "$2" django_migrations | sed -n 's/^[0-9]*\tmain\t\([0-9]\{4\}\).*/\1/p' | sort | tail -n 1
}
