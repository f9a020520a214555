set -e
config=/etc/receptor/receptor.conf
# AWX adds its peers to this file, so a restart keeps it.
if [ ! -f $config ]; then
  sed "s/HOSTNAME/$(uname -n)/g" /etc/receptor/receptor-default.conf >$config.new
  mv $config.new $config
fi
exec receptor --config $config
