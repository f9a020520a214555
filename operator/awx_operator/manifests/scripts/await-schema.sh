# wait-for-migrations hides every error, and never gives up.
PGCONNECT_TIMEOUT=${PGCONNECT_TIMEOUT:-30} awx-manage check_db && wait-for-migrations
