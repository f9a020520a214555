states=$(supervisorctl -c "$config" status)
echo "$states"
! echo "$states" | grep -Eqv "^[^ ]+ +($good)( |\$)"
