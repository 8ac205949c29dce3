"""Real sockets on the loopback address: TLS, a proxy, clients that stall, and signals."""

import http.client
import http.server
import shutil
import signal
import socket
import ssl
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

import httpx2
import pytest

from cascade.serving import connections
from tests.serving.support import MARKER, server, threaded_server

USERS = Path(__file__).parent / "data" / "users-v1.json"
HALF_SENT = b'POST /v1/predict HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n\r\n{"notes'
# All of 127.0.0.0/8 is this machine, so these stand for a proxy and for desks on other machines.
PROXY, DESKS = "127.0.0.2", ("127.0.0.3", "127.0.0.4")


@pytest.fixture(scope="module")
def tls(tmp_path_factory):
    if not shutil.which("openssl"):
        pytest.skip("openssl is not on PATH")
    certificate, key = (tmp_path_factory.mktemp("tls") / name for name in ("cert.pem", "key.pem"))
    making = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    files = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run([*making.split(), *files], check=True, capture_output=True)
    return certificate, key


def client_at(address, certificate, desk=None):
    trusted = ssl.create_default_context(cafile=certificate)
    transport = httpx2.HTTPTransport(verify=trusted, local_address=desk)
    return httpx2.Client(base_url=address, transport=transport, trust_env=False, timeout=60)


def test_tls_a_swap_by_signal_and_a_stop_that_finishes_its_work(model, other_model, tls, tmp_path):
    (link := tmp_path / "current").symlink_to(model.folder)
    with (
        server(link, "--tls-cert", tls[0], "--tls-key", tls[1]) as running,
        client_at(running.address, tls[0]) as client,
        ThreadPoolExecutor() as pool,
    ):

        def ask(count=1, **options):
            body = {"notes": [{"text": f"placas {MARKER}"}] * count, **options}
            return client.post("/v1/predict", json=body).json()["predictions"]

        link.unlink()
        link.symlink_to(other_model.folder)
        assert ask()[0]["model"] == model.manifest.id
        running.send_signal(signal.SIGHUP)
        assert any(ask()[0]["model"] == other_model.manifest.id for _ in range(5000))

        place = ("127.0.0.1", urlsplit(running.address).port)
        trusted = ssl.create_default_context(cafile=tls[0])
        with (
            socket.create_connection(place),
            trusted.wrap_socket(socket.create_connection(place), server_hostname=place[0]) as half,
        ):
            half.sendall(HALF_SENT)
            slow = pool.submit(ask, 150, explain=True)
            while not slow.done() and "cascade_waiting_notes 0" in client.get("/metrics").text:
                pass
            running.terminate()
            assert len(slow.result()) == 150
            assert running.wait(25) == 0
        assert MARKER not in running.stderr.read()


def test_clients_that_stall_are_dropped(model, monkeypatch):
    monkeypatch.setattr(connections, "STALL_SECONDS", 1)
    with threaded_server(model) as address:
        place = ("127.0.0.1", urlsplit(address).port)
        idle = http.client.HTTPConnection(*place)
        idle.request("GET", "/health")
        idle.getresponse().read()
        stalled = [socket.create_connection(place, timeout=20) for _ in range(3)]
        for client, sent in zip(stalled, (b"", HALF_SENT[:30], HALF_SENT), strict=True):
            client.sendall(sent)
        for client in stalled:
            with client:
                assert client.recv(1) == b""
        idle.request("GET", "/health")
        assert idle.getresponse().status == 200
        idle.close()


class Proxy(http.server.BaseHTTPRequestHandler):
    """Ends TLS, and passes a request on with the usual headers."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        said = {"X-Forwarded-For": self.client_address[0], "X-Forwarded-Proto": "https"}
        behind = http.client.HTTPConnection(self.server.behind, source_address=(PROXY, 0))
        behind.request("POST", self.path, body, {**self.headers, **said})
        answer = behind.getresponse()
        self.send_response_only(answer.status)
        for header in answer.getheaders():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(answer.read())
        behind.close()


@pytest.mark.parametrize("proxies", [(), (PROXY,)], ids=["unnamed", "named"])
def test_behind_a_proxy_one_desks_guesses_lock_no_other(model, tls, tmp_path, monkeypatch, proxies):
    monkeypatch.setattr("cascade.serving.users.Password.matches", lambda _, typed: typed == "right")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(*tls)
    with (
        threaded_server(model, users=USERS, store=tmp_path / "s.db", proxies=proxies) as address,
        http.server.HTTPServer(("127.0.0.1", 0), Proxy) as proxy,
    ):
        proxy.behind = urlsplit(address).netloc
        proxy.socket = context.wrap_socket(proxy.socket, server_side=True)
        threading.Thread(target=proxy.serve_forever, args=[0.01], daemon=True).start()
        outside = f"https://127.0.0.1:{proxy.server_port}"
        guesser, own, new = (client_at(outside, tls[0], desk) for desk in (*DESKS, DESKS[1]))

        def sign_in(client, password):
            return client.post("/login", data={"name": "ana", "password": password})

        assert all("Secure" in c for c in sign_in(own, "right").headers.get_list("set-cookie"))
        assert [sign_in(guesser, "wrong").status_code for _ in range(6)] == [401] * 5 + [429]
        assert sign_in(own, "right").status_code == 303
        # A browser that she has never used is told from the guesser's only by its address.
        assert sign_in(new, "right").status_code == (303 if proxies else 429)
        assert sign_in(guesser, "right").status_code == 429
        proxy.shutdown()
