# Tries a secret key on AWX's encrypted values. Key material goes only through the shell's builtins and pipes.
# Each value is a Fernet token, signed with a digest of the key, the row's id and the field's name.

# samples_in: from rows `ID<tab>...JSON` of main_credential, lines `ID FIELD TOKEN`.
samples_in() {
  sed -n 's/^\([0-9]*\)\t.*"\([A-Za-z0-9_]*\)": "\$encrypted\$UTF8\$AESCBC\$\([^"]*\)".*/\1 \2 \3/p'
}

as_hex() { od -An -v -tx1 | tr -d '\n'; }
as_bytes() { printf %b "$(printf %s "$1" | sed 's/ /\\x/g')"; }
digest() { "$1" | cut -d ' ' -f 1 | sed 's/../ &/g'; }
# padded KEY PAD: an HMAC's key block.
padded() {
  local byte bytes
  read -ra bytes <<<"$1"
  for ((byte = 0; byte < 64; byte++)); do printf ' %02x' $((0x${bytes[byte]:-0} ^ $2)); done
}

# opened_by KEYFILE: how many of those lines the key opens. An ID of `-` stands for none.
opened_by() {
  local key id field stored token signing inner count=0
  # AWX strips the file's white space.
  key=$(as_hex <"$1" | sed -E 's/^( (20|0[9a-d]))+//; s/( (20|0[9a-d]))+$//')
  while read -r id field stored; do
    token=$(printf %s "$stored" | base64 -d 2>/dev/null | tr _- /+ | base64 -d 2>/dev/null | as_hex) || continue
    ((${#token} > 96)) || continue
    signing=$({ as_bytes "$key" && printf %s "${id#-}$field"; } | digest sha512sum)
    inner=$(as_bytes "$(padded "${signing:0:96}" 0x36)${token:0:-96}" | digest sha256sum)
    [[ $(as_bytes "$(padded "${signing:0:96}" 0x5c)$inner" | digest sha256sum) != "${token: -96}" ]] || count=$((count + 1))
  done
  echo "$count"
}
