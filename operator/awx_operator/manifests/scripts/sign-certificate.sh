sign_certificate() {
  tls=/etc/receptor/tls
  node=$1
  shift
  receptor --cert-makereq bits=2048 commonname="$node" nodeid="$node" dnsname="$node" "$@" \
    outreq=$tls/receptor.req outkey=$tls/receptor.key &&
    receptor --cert-signreq req=$tls/receptor.req cacert=$tls/ca/mesh-CA.crt cakey=$tls/ca/mesh-CA.key \
      outcert=$tls/receptor.crt notafter="$(date -u -d '+10 years' +%Y-%m-%dT%H:%M:%SZ)" verify=yes
}
