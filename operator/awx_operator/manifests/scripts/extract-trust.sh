set -e
for format in edk2 java openssl pem; do
  mkdir -p /etc/pki/ca-trust/extracted/$format
done
update-ca-trust extract
