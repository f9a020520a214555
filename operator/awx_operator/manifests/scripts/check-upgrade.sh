# In the image to come, while the old version still serves.
known=$(printf '%s\n' /var/lib/awx/venv/awx/lib*/python*/site-packages/awx/main/migrations/[0-9]*.py |
  sed -n 's|.*/\([0-9]\{4\}\)_.*|\1|p' | sort | tail -n 1)
has_tables=$(sql "select to_regclass('django_migrations') is not null")
if [[ $has_tables != t ]]; then
  report data none
  exit 0
fi
applied=$(sql "select max(left(name, 4)) from django_migrations where app = 'main'")
[[ -z $known || ! $known < $applied ]] || refuse InvalidSpec "image_version: the database is at migration $applied, \
and $IMAGE ends at $known. A downgrade is refused; use a newer image, or restore an older backup"
