# What a backup and a restore's check both read in a dump, in one pass.

# Lines `KIND<tab>SCHEMA<tab>...`: the rows of two tables, and how many each table has.
scanner='
copying {
  if ($0 == "\\.") { copying = 0; print "rows\t" schema "\t" count " " table }
  else { count++; if (kept) print kept "\t" schema "\t" $0 }
  next
}
/^-- Name: .*; Type: SCHEMA; / { sub(/^-- Name: /, ""); sub(/; Type: SCHEMA; .*/, ""); print "schema\t" $0 "\t" }
/^-- Data for Name: .*; Type: TABLE DATA; Schema: / {
  name = $0; sub(/^-- Data for Name: /, "", name); sub(/; Type: TABLE DATA; .*/, "", name)
  schema = $0; sub(/.*; Type: TABLE DATA; Schema: /, "", schema); sub(/; Owner: .*/, "", schema)
  if (name == "django_migrations") print "home\t" schema "\t"
  kept = name == "django_migrations" || name == "main_credential" ? name : ""
  announced = 1
}
announced && /^COPY .* FROM stdin;$/ {
  table = $0; sub(/^COPY /, "", table); match(table, /^("[^"]*"|[^" ])+/); table = substr(table, 1, RLENGTH)
  copying = 1; announced = count = 0
}'

# scan_dump [FILE]: that, or standard input.
scan_dump() { pg_restore --file=- "$@" | LC_ALL=C awk "$scanner" >/scratch/scan; }

# The one that AWX is in.
scanned_schema() { sed -n 's/^home\t\(.*\)\t$/\1/p' /scratch/scan | sed -n 1p; }

# scanned KIND: of AWX's schema.
scanned() {
  START=$1$'\t'$(scanned_schema)$'\t' LC_ALL=C awk \
    'index($0, ENVIRON["START"]) == 1 { print substr($0, length(ENVIRON["START"]) + 1) }' /scratch/scan
}

# The number of AWX's last.
scanned_migration() { scanned django_migrations | sed -n 's/^[0-9]*\tmain\t\([0-9]\{4\}\).*/\1/p' | sort | tail -n 1; }

# dump_facts BYTES: the text of dump.txt.
dump_facts() {
  echo "schema $(scanned_schema)"
  echo "migration $(scanned_migration)"
  echo "size $1"
  sed -n 's/^schema\t\(.*\)\t$/\1/p' /scratch/scan | { grep -vxF -e "$(scanned_schema)" -e public || true; } |
    sed 's/^/other-schema /'
  # A few encrypted values, on which the operator tries the secret key.
  scanned main_credential | samples_in | tail -n 10 | sed 's/^/sample /' | cut -c 1-20000
  scanned rows | sed 's/^/rows /'
}
