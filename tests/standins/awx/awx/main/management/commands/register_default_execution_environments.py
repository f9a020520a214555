import sys
from distutils.util import strtobool

from awx.main.models import Credential, CredentialType, ExecutionEnvironment
from django.conf import settings
from django.core.management import BaseCommand


class Command(BaseCommand):
    def add_arguments(self, parser):
        for name in ("url", "username", "password"):
            parser.add_argument(f"--registry-{name}", default="")
        parser.add_argument("--verify-ssl", type=lambda text: bool(strtobool(text)), default=True)

    def handle(self, registry_url, registry_username, registry_password, verify_ssl, **_):
        credential, changed = None, False
        if registry_username:
            if not (registry_url and registry_password):
                sys.exit("A registry username needs a url and a password")
            inputs = {
                "host": registry_url,
                "username": registry_username,
                "password": registry_password,
                "verify_ssl": verify_ssl,
            }
            credential, _ = Credential.objects.get_or_create(
                name="Default Execution Environment Registry Credential",
                managed=True,
                credential_type=CredentialType.objects.get(kind="registry"),
            )
            changed = not verify_ssl or any(credential.get_input(key) != inputs[key] for key in inputs)
            credential.store(**inputs)
        images = {entry["name"]: entry["image"] for entry in settings.GLOBAL_JOB_EXECUTION_ENVIRONMENTS}
        images["Control Plane Execution Environment"] = settings.CONTROL_PLANE_EXECUTION_ENVIRONMENT
        for name, image in images.items():
            wanted = {"image": image, "credential": credential}
            if not ExecutionEnvironment.objects.filter(name=name, **wanted).exists():
                ExecutionEnvironment.objects.update_or_create(name=name, defaults=wanted)
                print(f"'{name}' Default Execution Environment registered.")
                changed = True
        print(f"(changed: {changed})")
