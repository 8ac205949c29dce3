"""Who is let in."""

import io
import json
import re
from pathlib import Path

import pytest

from cascade.serving.users import Users, add_program, remove_user
from tests.serving.support import client_of

FIXTURE = Path(__file__).parent / "data" / "users-v1.json"
ANA = {"name": " Ana ", "password": "una contraseña larga"}
BODY = {"notes": [{"text": "placas"}]}


@pytest.fixture(scope="module")
def users(tmp_path_factory):
    path = tmp_path_factory.mktemp("users") / "users.json"
    path.write_bytes(FIXTURE.read_bytes())
    return path


@pytest.fixture(scope="module")
def guarded(model, users):
    store = users.with_name("review.db")
    with client_of(lambda: model, users=users, store=store, allowed_hosts=("Coding.test",)) as app:
        yield app


def test_another_address_needs_users(cli):
    done = cli("serve", "model", "--host", "0.0.0.0")
    assert (done.status, "--users" in done.err) == (2, True)


def test_other_sites_pages_are_refused(service):
    def status(**headers):
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        return service.post("/v1/predict", json=BODY, headers=named).status_code

    assert status(host="other.test") == status(host="127.0.0.1.other.test") == 400
    assert status(origin="http://other.test") == status(origin="null") == 403
    assert status(sec_fetch_site="cross-site") == status(sec_fetch_site="same-site") == 403
    assert status(host="localhost:8000", origin="http://localhost:8000") == 200
    assert status(host="[::1]:8000", sec_fetch_site="same-origin") == 200
    assert "default-src 'none'" in service.get("/health").headers["content-security-policy"]


def test_every_route_but_health_needs_a_login(guarded):
    closed = ["/", "/queue", "/add", "/summary", "/metrics", "/openapi.json", "/static/coding.js"]
    closed += ["/v1/predict", "/v1/queue", "/v1/reload", "/review/next", "/review/notes/1/evidence"]
    for path in closed:
        assert guarded.get(path).status_code == guarded.post(path).status_code == 401, path
    assert guarded.get("/health", headers={"Host": "coding.test"}).status_code == 200
    form = guarded.get("/queue", headers={"Accept": "text/html", "Accept-Language": "ca,es;q=0.8"})
    assert (form.status_code, "Contraseña" in form.text) == (401, True)


def test_a_token_opens_the_api_alone_until_it_is_removed(guarded, users):
    token = add_program(users, "HIS")
    headers = {"Authorization": f"Bearer {token}"}
    assert token not in users.read_text()
    assert guarded.post("/v1/predict", json=BODY, headers=headers).status_code == 200
    assert guarded.post("/v1/queue", json=BODY, headers=headers).json()["added"] == 1
    assert guarded.get("/openapi.json", headers=headers).json()["security"] == [{"token": []}]
    assert guarded.get("/queue", headers=headers).status_code == 403
    remove_user(users, "his")
    assert guarded.post("/v1/predict", json=BODY, headers=headers).status_code == 401


def test_a_stored_password_signs_in_and_out(guarded):
    signed_in = guarded.post("/login", data=ANA, follow_redirects=False)
    assert re.search("HttpOnly.*SameSite=strict", signed_in.headers["set-cookie"])
    guarded.cookies.set("cascade_coder", "someone else")
    assert 'id="coder">ana</span>' in guarded.get("/queue").text
    old = {"Cookie": f"cascade_session={signed_in.cookies['cascade_session']}"}
    guarded.post("/logout")
    assert guarded.get("/queue", headers=old).status_code == 401


def test_guessing_is_slowed(guarded, monkeypatch):
    monkeypatch.setattr("cascade.serving.users.Password.matches", lambda *_: False)
    answers = [guarded.post("/login", data={"name": "eva", "password": "x"}) for _ in range(6)]
    assert [answer.status_code for answer in answers] == [401] * 5 + [429]


def test_the_users_command(cli, tmp_path, monkeypatch):
    path = tmp_path / "users.json"
    monkeypatch.setattr("sys.stdin", io.StringIO("corta\nuna bastante larga\r\n"))
    assert "too short" in cli("users", "add", "Íñigo", "--users", path).err
    assert cli("users", "add", "Íñigo", "--users", path).status == 0
    token = cli("users", "add", "his", "--users", path, "--token").out.strip()
    users = Users.load(path)
    assert users.people["íñigo"].matches("una bastante larga")
    assert users.program_with(token) == "his"
    assert path.stat().st_mode & 0o077 == 0
    assert "has no user eva" in cli("users", "remove", "eva", "--users", path).err
    path.write_text(json.dumps({"format_version": 2}))
    assert "newer release" in cli("users", "remove", "his", "--users", path).err
