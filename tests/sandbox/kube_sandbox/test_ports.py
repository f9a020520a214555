"""Ports for servers that have yet to start."""

from kube_sandbox import ports


def test_a_port_is_not_given_twice_before_its_server_listens(monkeypatch):
    first = ports.free_port()
    offers, choose = [first, first], ports.secrets.choice
    monkeypatch.setattr(ports.secrets, "choice", lambda among: offers.pop() if offers else choose(among))
    assert ports.free_port() != first and not offers
