"""What the command line says of input that is meant for Helm, kustomize or ingress-nginx."""

import pytest

HEAD = "apiVersion: awx.ansible.com/v1beta1\nkind: AWX\nmetadata:\n  name: demo\n"


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("{{- if .Values.enabled }}\n" + HEAD + "{{- end }}\n", 1),
        (HEAD + "spec:\n  hostname: {{ .Values.host }}\n", 6),
        (HEAD + "spec:\n  {{- toYaml .spec | nindent 2 }}\n", 6),
        (HEAD + 'spec:\n  hostname: {{ include "host" . }}\n', 6),
        (HEAD + 'spec:\n  replicas: 1\n  hostname: "awx.{{ $.Release.Namespace }}.example.org"\n', 7),
    ],
)
def test_an_unrendered_template_is_named_as_one(cli, text, line):
    (problem,) = cli("validate", "-f", "-", "-o", "json", stdin=text.encode()).json["problems"]
    assert problem["line"] == line
    assert "unrendered Helm template; give the output of `helm template`" in problem["message"]


@pytest.mark.parametrize(
    "spec",
    [
        "  hostname: {{ host }}\n",
        "  # {{ .Values.old }}\n  hostname: [\n",
        '  admin_email: "{{ a.Values }}"\n',
    ],
)
def test_jinja_and_comments_are_no_helm_template(cli, spec):
    assert "Helm" not in cli("validate", "-f", "-", stdin=f"{HEAD}spec:\n{spec}".encode()).out


@pytest.mark.parametrize(
    ("name", "text", "hint"),
    [
        ("values.yaml", "AWX: {enabled: true}", "belongs to a Helm chart"),
        ("kustomization.yaml", "resources: [awx.yaml]", "use -k ."),
    ],
)
def test_another_tools_file_gets_a_hint(cli, tmp_path, name, text, hint):
    (tmp_path / name).write_text(text)
    done = cli("validate", "-f", name)
    assert done.code == 2 and hint in done.err


@pytest.mark.parametrize(
    ("path", "instead"),
    [
        ("/awx(/|$)(.*)", "/awx"),
        ("/(.*)", "/"),
        ("/a.b/c/.*", "/a.b/c"),
        ("^/awx/?", "/awx"),
        ("^/awx", "/awx"),
    ],
)
def test_a_regular_expression_in_the_path_gets_its_replacement(cli, write, path, instead):
    assert (
        f"not a regular expression; write {instead}," in cli("validate", "-f", write(ingress_path=path)).out
    )
    assert cli("validate", "-f", write(ingress_path=instead)).code == 0
