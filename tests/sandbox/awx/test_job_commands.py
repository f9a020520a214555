"""Each Job's real command, against a recording stand-in for awx-manage."""

import json
import re
import sys

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from awx_operator.manifests import mesh
from awx_operator.manifests.jobs import Jobs
from awx_operator.manifests.parts import SCRIPTS
from support.awx_containers import run_container, write_program
from support.awx_offline import inputs, instance
from support.paths import ROOT

MIGRATED = {"migration": "0195_EE_permissions"}


class Database:
    def __init__(self, folder):
        self._folder, self._file = folder, folder / "database.json"
        self.termination_log = folder / "termination-log"
        self.termination_log.touch()
        self.reset()
        write_program(
            folder, "awx-manage", f'exec "{sys.executable}" -IS "{ROOT}/tests/support/awx_manage.py" "$@"'
        )

    def reset(self, **content):
        self._file.write_text(json.dumps(content))

    def __getitem__(self, key):
        return json.loads(self._file.read_text()).get(key)

    def run(self, job, given=None):
        (container,) = job["spec"]["template"]["spec"]["containers"]
        env, paths = {"AWX_DATABASE": str(self._file)}, {"/dev/termination-log": self.termination_log}
        return run_container(container, given or inputs(), programs=self._folder, env=env, paths=paths)


@pytest.fixture
def database(tmp_path):
    return Database(tmp_path)


def jobs(given=None, **spec):
    return Jobs(instance(**spec), given or inputs())


def test_an_install_runs_twice_with_the_same_result(database):
    database.reset(queues=["tower", "default"])
    for _ in range(2):
        for job in (jobs().migration(), jobs().initialisation(create_admin=True)):
            done = database.run(job)
            assert done.returncode == 0, done.stdout + done.stderr
        assert database["users"] == {"admin": ["test@example.com", "a"]}
        assert (database["preloaded"], database["registry"], database["queues"]) == (True, {}, ["default"])
    assert database.termination_log.read_text() == "24.6.1\n"


def test_an_existing_admin_keeps_the_password(database):
    database.reset(**MIGRATED, users={"admin": ["e", "changed in the UI"]})
    assert database.run(jobs(create_preload_data=False).initialisation(create_admin=True)).returncode == 0
    assert (database["users"]["admin"][1], database["preloaded"]) == ("changed in the UI", None)


def test_a_database_ahead_of_the_image_is_not_migrated(database):
    database.reset(migration="0201_later")
    done = database.run(jobs().migration())
    assert (
        done.returncode == 65 and "database is at migration 0201, and this image ends at 0195" in done.stdout
    )
    assert [call[0] for call in database["calls"]] == ["shell"]


def test_half_a_copy_is_not_migrated(database):
    (mark,) = re.findall(r'^started="(.*)"', SCRIPTS["copy-database.sh"], re.MULTILINE)
    database.reset(comment=mark)
    done = database.run(jobs().migration())
    assert (done.returncode, database["migration"]) == (65, None) and "is not finished" in done.stdout


@pytest.mark.parametrize(
    ("content", "code"), [({}, 0), (MIGRATED, 0), (MIGRATED | {"users": {"admin": []}}, 65)]
)
def test_a_generated_key_is_not_put_over_a_used_database(database, content, code):
    database.reset(**content)
    assert database.run(jobs().migration(needs_unused_database=True)).returncode == code


def test_every_job_fails_with_the_databases_error(database):
    database.reset(unreachable=True)
    for job in (
        jobs().migration(),
        jobs().initialisation(create_admin=True),
        jobs().initialisation(create_admin=False),
        mesh.registration_job(jobs(), "awx", "hop", ""),
        mesh.removal_job(jobs(), "awx", "hop"),
    ):
        done = database.run(job)
        assert done.returncode == 1 and "Connection refused" in done.stdout + done.stderr


@settings(max_examples=8, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(
        st.sampled_from([*"'\"\\$%`-\n é*", "$$", "$(PRELOAD_DATA)", "$(id)", "{{ g }}", "007"]),
        min_size=3,
        max_size=9,
    ).map("".join)
)
def test_names_and_passwords_arrive_intact_and_no_password_is_an_argument(database, text):
    password = f"marked{text}"
    given = inputs(
        admin={"password": password},
        registry={"url": text, "username": text, "password": password, "ssl_verify": "False"},
    )
    job = jobs(given, admin_user=text, admin_email=text).initialisation(create_admin=True)
    database.reset(**MIGRATED)
    assert database.run(job, given).returncode == 0
    assert database["users"] == {text: [text, password]}
    assert database["registry"] == {
        "registry_url": text,
        "registry_username": text,
        "registry_password": password,
        "verify_ssl": False,
    }
    assert "marked" not in json.dumps([database["calls"], job])


def test_a_hop_is_registered_and_removed(database):
    database.reset(**MIGRATED)
    assert database.run(mesh.registration_job(jobs(), "awx", "hop", "hop.example.org")).returncode == 0
    addresses = {
        "hop": ["ws:27199", "peers_from_control_nodes", "is_internal", "canonical"],
        "hop.example.org": ["ws:443"],
    }
    assert database["instances"] == {"hop": {"type": "hop", "addresses": addresses}}
    assert database.run(mesh.removal_job(jobs(), "awx", "hop")).returncode == 0
    assert database["instances"] == {}


def test_an_address_that_awx_refuses_fails_the_job(database):
    database.reset(**MIGRATED, refused_addresses=["hop.example.org"])
    assert database.run(mesh.registration_job(jobs(), "awx", "hop", "hop.example.org")).returncode == 1
