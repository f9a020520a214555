# For the PostgreSQL image that runs next. If the file is absent, libpq names it there.
cat "$TRUST_BUNDLE" >/scratch/trust.pem || true
