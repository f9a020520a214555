set -e

# Runs awx-manage, and forgives the one failure that means "already so".
manage_unless() {
  already=$1
  shift
  status=0
  output=$(awx-manage "$@" 2>&1) || status=$?
  echo "$output"
  case $output in *"$already"*) return 0 ;; esac
  return $status
}

if [ -n "$ADMIN_USER" ]; then
  # The password comes from DJANGO_SUPERUSER_PASSWORD, so user and password appear together.
  manage_unless "already taken" createsuperuser --noinput --username="$ADMIN_USER" --email="$ADMIN_EMAIL"
  # A group left by old releases.
  manage_unless "doesn't exist" unregister_queue --queuename=tower
fi

if [ -n "$PASSWORD_OF" ]; then
  manage_unless "matching query does not exist" shell -c '
import os
from django.core.management import call_command
call_command("update_password", username=os.environ["PASSWORD_OF"], password=os.environ["NEW_PASSWORD"])'
fi

if [ -n "$REGISTRY_VERIFY_SSL" ]; then
  # The command takes the password only as an option, which must stay out of the process list.
  awx-manage shell -c '
import os
from django.core.management import call_command
call_command(
    "register_default_execution_environments",
    registry_url=os.environ["REGISTRY_URL"],
    registry_username=os.environ["REGISTRY_USERNAME"],
    registry_password=os.environ["REGISTRY_PASSWORD"],
    verify_ssl=os.environ["REGISTRY_VERIFY_SSL"] == "true",
)'
else
  awx-manage register_default_execution_environments
fi

if [ "$PRELOAD_DATA" = true ]; then
  awx-manage create_preload_data
fi
