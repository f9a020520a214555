"""The chart's values.schema.json.

The community chart has no schema, so its users' values hold stray keys and nulls. Those are let through, and
the notes of a release name the keys. Only the mappings that are new here refuse a key that they do not know.
"""

from awx_operator.core.objects import Object


def _of(*types: str, **more: object) -> Object:
    return {"type": [*types, "null"], **more}


def _mapping(**properties: Object) -> Object:
    return _of("object", properties=properties)


def _closed(**properties: Object) -> Object:
    return _mapping(**properties) | {"additionalProperties": False}


def _choice(*choices: str) -> Object:
    return {"enum": [*choices, "", None]}


_SWITCH, _STRING, _ANY_MAPPING = _of("boolean"), _of("string"), _of("object")
_STRINGS = _of("object", additionalProperties=_STRING)
# The templates refuse what is not text, since a schema's errors may quote the value.
_TEXT = _of("string", "number", "boolean")
_NAME = _of("string", pattern="^([a-z0-9]([-a-z0-9.]*[a-z0-9])?)?$")
_LOGIN = {"registry": _STRING, "username": _TEXT, "password": _TEXT, "email": _STRING}
_VOLUME = _mapping(
    enabled=_SWITCH,
    hostPath=_STRING,
    size=_of("string", "integer"),
    accessModes=_choice("ReadWriteOnce", "ReadWriteMany", "ReadWriteOncePod", "ReadOnlyMany"),
    storageClassName=_NAME,
    reclaimPolicy=_choice("Retain", "Delete", "Recycle"),
)


def _secret(**properties: Object) -> Object:
    return _mapping(enabled=_SWITCH, secretName=_NAME, **properties)


SCHEMA = {
    "$schema": "http://json-schema.org/draft-07/schema#",
    "$comment": "Generated from release/values_schema.py by `make generate`. Do not edit.",
    "type": "object",
    "properties": {
        "image": _of("string", pattern=r"^\S*$"),
        "replicas": _of("integer", minimum=0),
        "allNamespaces": _SWITCH,
        "environment": _of("object", additionalProperties={"type": ["string", "number", "boolean"]}),
        "rbac": _mapping(create=_SWITCH),
        "crds": _closed(update=_SWITCH),
        "monitoring": _closed(prometheus=_SWITCH, grafana=_SWITCH, labels=_STRINGS),
        "operator-controller": _ANY_MAPPING,
        "operator-controller-containers": _of("object", additionalProperties=_ANY_MAPPING),
        "extraDeploy": _of("array", items={"type": ["string", "object"]}),
        "AWX": _mapping(
            enabled=_SWITCH,
            name=_NAME | {"minLength": 1},
            labels=_STRINGS,
            annotations=_STRINGS,
            spec=_ANY_MAPPING,
            runAsRoot=_SWITCH,
            postgres=_secret(
                host=_TEXT,
                port=_of("integer", "string", minimum=1, maximum=65535, pattern="^[0-9,]*$"),
                dbName=_TEXT,
                username=_TEXT,
                password=_TEXT,
                sslmode=_choice("disable", "allow", "prefer", "require", "verify-ca", "verify-full"),
                target_session_attrs=_STRING,
                type=_STRING,
            ),
        ),
        "customSecrets": _mapping(
            enabled=_SWITCH,
            admin=_secret(password=_TEXT),
            secretKey=_secret(key=_TEXT),
            ingressTls=_secret(selfSignedCert=_SWITCH, certificate=_STRING, key=_STRING, labels=_STRINGS),
            routeTls=_secret(certificate=_STRING, key=_STRING),
            ldapCacert=_secret(crt=_STRING),
            bundleCacert=_secret(crt=_STRING),
            ldap=_secret(password=_TEXT),
            eePullCredentials=_secret(
                url=_STRING, username=_TEXT, password=_TEXT, sslVerify=_of("boolean", "string")
            ),
            cpPullCredentials=_secret(
                dockerconfig=_of("array", "object", properties=_LOGIN, items=_mapping(**_LOGIN))
            ),
        ),
        "customVolumes": _mapping(postgres=_VOLUME, projects=_VOLUME),
    },
}
