from awx.main.encryption import decrypt


def decrypt_field(credential, field):
    return decrypt(credential.inputs[field], credential.pk, field)
