set -e
extracted=/etc/pki/ca-trust/extracted
# Older builds ignore their arguments and make no folders. Newer ones need root unless they get --output.
for format in edk2 java openssl pem; do
  mkdir -p $extracted/$format
done
update-ca-trust extract --output $extracted
