#!/usr/bin/python3
"""Stand-in for receptor: makes real certificates and checks a configuration. It joins no mesh."""

import datetime
import ipaddress
import json
import signal
import socket
import ssl
import sys
import threading
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import yaml
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import rsa

NODE_ID = x509.ObjectIdentifier("1.3.6.1.4.1.2312.19.1")
PEM = serialization.Encoding.PEM
RUNTIME = {"worktype", "allowruntimeparams"}
ACTIONS = {
    "control-service": {"service", "filename", "permissions", "tls"},
    "local-only": set(),
    "log-level": {"level"},
    "node": {"id", "firewallrules", "datadir"},
    "tcp-peer": {"address", "tls"},
    "tls-client": {"name", "cert", "key", "rootcas", "mintls13"},
    "tls-server": {"name", "cert", "key", "clientcas", "requireclientcert", "mintls13"},
    "work-command": RUNTIME | {"command", "params", "verifysignature"},
    "work-kubernetes": RUNTIME | {"authmethod", "allowruntimeauth", "allowruntimepod"},
    "work-signing": {"privatekey", "tokenexpiration"},
    "ws-listener": {"port", "tls"},
    "ws-peer": {"address", "tls"},
}


def parameters(words, required, optional=()):
    found = defaultdict(list)
    for word in words:
        key, _, value = word.partition("=")
        if key not in (*required, *optional):
            raise ValueError(f"unknown parameter {key}")
        found[key].append(value)
    for key in required:
        if not any(found[key]):
            raise ValueError(f"required parameter {key} is missing")
    return found


def private_key(path):
    return serialization.load_pem_private_key(Path(path).read_bytes(), None)


def node_id_name(node_id):
    return x509.OtherName(NODE_ID, b"\x0c" + bytes([len(node_id)]) + node_id.encode())


def make_request(words):
    given = parameters(words, ["bits", "commonname", "outreq", "outkey"], ["dnsname", "nodeid", "ipaddress"])
    key = rsa.generate_private_key(65537, int(given["bits"][0]))
    names = [
        *map(x509.DNSName, given["dnsname"]),
        *(x509.IPAddress(ipaddress.ip_address(address)) for address in given["ipaddress"]),
        *map(node_id_name, given["nodeid"]),
    ]
    request = (
        x509.CertificateSigningRequestBuilder()
        .subject_name(x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, given["commonname"][0])]))
        .add_extension(x509.SubjectAlternativeName(names), critical=False)
        .sign(key, hashes.SHA256())
    )
    Path(given["outreq"][0]).write_bytes(request.public_bytes(PEM))
    Path(given["outkey"][0]).write_bytes(
        key.private_bytes(PEM, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption())
    )


def sign_request(words):
    given = parameters(words, ["req", "cacert", "cakey", "outcert", "verify"], ["notafter"])
    request = x509.load_pem_x509_csr(Path(given["req"][0]).read_bytes())
    authority = x509.load_pem_x509_certificate(Path(given["cacert"][0]).read_bytes())
    key = private_key(given["cakey"][0])
    if key.public_key().public_numbers() != authority.public_key().public_numbers():
        raise ValueError("the CA's key does not match its certificate")
    now = datetime.datetime.now(datetime.UTC)
    end = now + datetime.timedelta(days=365)
    if given["notafter"]:
        end = datetime.datetime.strptime(given["notafter"][0], "%Y-%m-%dT%H:%M:%S%z")
    certificate = (
        x509.CertificateBuilder(
            authority.subject, request.subject, request.public_key(), x509.random_serial_number()
        )
        .not_valid_before(now)
        .not_valid_after(end)
        .add_extension(request.extensions.get_extension_for_class(x509.SubjectAlternativeName).value, False)
        .sign(key, hashes.SHA256())
    )
    Path(given["outcert"][0]).write_bytes(certificate.public_bytes(PEM))


def read_config(path):
    config = defaultdict(list)
    for entry in yaml.safe_load(Path(path).read_text()):
        ((action, options),) = entry.items() if isinstance(entry, dict) else [(entry, None)]
        if action not in ACTIONS:
            raise ValueError(f"unknown config type {action}")
        options = options if isinstance(options, dict) else {}
        if unknown := options.keys() - ACTIONS[action]:
            raise ValueError(f"unknown field {min(unknown)} in {action}")
        config[action].append(options)
    if not config.keys() & {"local-only", "tcp-peer", "ws-listener", "ws-peer"}:
        raise ValueError("no backends are specified")
    return config


def tls_context(options, node_id):
    certificate = x509.load_pem_x509_certificate(Path(options["cert"]).read_bytes())
    names = certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    if node_id_name(node_id) not in list(names):
        raise ValueError(f"{options['cert']} is not for the node id {node_id}")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(options["cert"], options["key"])
    context.load_verify_locations(options.get("rootcas") or options["clientcas"])
    if options.get("requireclientcert"):
        context.verify_mode = ssl.CERT_REQUIRED
    return context


def converse(peer, node_id):
    """Enough of the control protocol for AWX's dispatcher to see an empty mesh."""
    answers = {
        "status": {"NodeID": node_id, "Advertisements": [], "KnownConnectionCosts": {}},
        "reload": {"Success": True},
        "work list": {},
    }
    with suppress(OSError), peer, peer.makefile("rw") as stream:
        print(f"Receptor Control, node {node_id}", file=stream, flush=True)
        while command := stream.readline().strip():
            answer = json.dumps(answers[command]) if command in answers else "ERROR: this is a stand-in"
            print(answer, file=stream, flush=True)


def accept(listener, node_id):
    while True:
        with suppress(ssl.SSLError, ConnectionError):
            threading.Thread(target=converse, args=(listener.accept()[0], node_id), daemon=True).start()


def serve(path):
    config = read_config(path)
    node_id = next((node["id"] for node in config["node"] if "id" in node), socket.gethostname())
    contexts = {tls["name"]: tls_context(tls, node_id) for tls in config["tls-client"] + config["tls-server"]}
    for signing in config["work-signing"]:
        private_key(signing["privatekey"])
    listeners = [
        contexts[websocket["tls"]].wrap_socket(
            socket.create_server(("", websocket["port"])), server_side=True
        )
        for websocket in config["ws-listener"]
    ]
    for control in config["control-service"]:
        if "filename" in control:
            file = Path(control["filename"])
            file.unlink(missing_ok=True)
            listeners.append(socket.create_server(str(file), family=socket.AF_UNIX))
            mode = control.get("permissions", 0o600)
            file.chmod(int(mode, 8) if isinstance(mode, str) else mode)
    for listener in listeners:
        threading.Thread(target=accept, args=(listener, node_id), daemon=True).start()
    print(f"Initialization complete (stand-in, node {node_id})", flush=True)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    signal.pause()


def main(arguments):
    match arguments:
        case ["--cert-makereq", *words]:
            make_request(words)
        case ["--cert-signreq", *words]:
            sign_request(words)
        case ["--config" | "-c", path]:
            serve(path)
        case _:
            raise ValueError(f"the stand-in does not know {arguments}")


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except (OSError, ValueError) as error:
        sys.exit(f"Error: {error}")
