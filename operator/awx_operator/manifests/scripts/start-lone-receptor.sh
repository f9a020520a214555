# AWX adds its peers to receptor.conf. This receptor reads another file, and so dials nobody.
set -e
cd /etc/receptor
sed "s/HOSTNAME/$(uname -n)/g" receptor-default.conf >lone.conf
[ -f receptor.conf ] || { cp lone.conf receptor.conf.new && mv receptor.conf.new receptor.conf; }
exec receptor --config /etc/receptor/lone.conf
