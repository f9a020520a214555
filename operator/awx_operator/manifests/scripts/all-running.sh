states=$(supervisorctl -c "$config" status)
echo "$states"
! echo "$states" | grep -qv RUNNING
