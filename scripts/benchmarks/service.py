"""Measure `cascade serve` on this machine's loopback address.

python scripts/benchmarks/service.py speed MODEL NOTES [--encoder NAME]
python scripts/benchmarks/service.py endurance MODEL NOTES
python scripts/benchmarks/service.py queue MODEL NOTES
python scripts/benchmarks/service.py coding MODEL NOTES

The contestants of a ratio take turns within one run. Times are by the clock, and also by the CPU
time of the process that does the work, which other programs on the machine disturb less.
"""

import argparse
import asyncio
import dataclasses
import itertools
import json
import random
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import quote

import aiohttp
import psutil

from cascade import Cascade
from cascade.config import SMALL_ENCODER
from cascade.note import Note
from cascade.records.notes import read_notes
from cascade.serving.review.advisor import Advisor
from cascade.serving.review.intake import Intake, add_notes
from cascade.serving.review.store import Store, now

CLIENTS = 32
JSON = {"Content-Type": "application/json"}
# Milliseconds from Enter to the frame that shows the next note, and the marks that it has then.
ACCEPT = """() => new Promise((done) => {
  const start = performance.now();
  const marks = () => document.querySelectorAll(".text .coded").length;
  const shown = () => done([performance.now() - start, marks()]);
  new MutationObserver(() => requestAnimationFrame(shown)).observe(stage, { childList: true });
  document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", bubbles: true }));
})"""
# Each with the status that it must get.
MALFORMED = [
    (b'{"notes": [{"text": "sin cerrar', 422),
    (b'{"notes": [{"text": 5}]}', 422),
    (b'{"notes": [], "k": 0}', 422),
    (b"MSH|", 422),
    (b'{"resourceType": "Patient"}', 422),
    (b"\xff\xfe\x00", 422),
]


@dataclasses.dataclass
class Server:
    process: psutil.Process
    port: int

    def cpu(self) -> float:
        return sum(self.process.cpu_times()[:2])


@contextmanager
def started(*arguments: object) -> Iterator[Server]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with subprocess.Popen([sys.executable, *map(str, arguments), "--port", str(port)]) as process:
        try:
            while process.poll() is None:
                with socket.socket() as probe:
                    if not probe.connect_ex(("127.0.0.1", port)):
                        break
                time.sleep(0.3)
            yield Server(psutil.Process(process.pid), port)
        finally:
            process.terminate()


def timed(connection: HTTPConnection, method: str, path: str, body: bytes = b"") -> float:
    start = time.perf_counter()
    connection.request(method, path, body, JSON)
    answer = connection.getresponse()
    answer.read()
    assert answer.status == 200, (path, answer.status)
    return time.perf_counter() - start


def body_of(text: str, name: str = "1") -> bytes:
    return json.dumps({"notes": [{"id": name, "text": text}]}).encode()


def crowd(server: Server, bodies: Sequence[bytes]) -> list[tuple[int, bytes]]:
    """Each body's status and answer. Every client sends its next once it has its last answer."""
    answers, waiting = [(0, b"")] * len(bodies), iter(enumerate(bodies))

    async def client(session: aiohttp.ClientSession) -> None:
        for number, body in waiting:
            async with session.post("/v1/predict", data=body, headers=JSON) as answer:
                answers[number] = answer.status, await answer.read()

    async def run() -> None:
        async with aiohttp.ClientSession(f"http://127.0.0.1:{server.port}") as session:
            await asyncio.gather(*(client(session) for _ in range(CLIENTS)))

    asyncio.run(run())
    return answers


def speed(folder: Path, texts: list[str], options: argparse.Namespace) -> None:
    model, bodies = Cascade.load(folder), [body_of(text) for text in texts]
    with ExitStack() as stack:
        servers = {"serve": stack.enter_context(started("-m", "cascade", "serve", folder))}
        if options.encoder != "none":
            plain = Path(__file__).with_name("plain_route.py")
            servers["plain"] = stack.enter_context(started(plain, options.encoder))
        model.predict(texts)
        crowd(servers["serve"], bodies)
        _lone(model, servers["serve"], texts[:150])
        seconds: dict[tuple[str, str], float] = defaultdict(float)
        for _ in range(options.rounds):
            clock, cpu = time.perf_counter(), time.process_time()
            model.predict(texts)
            seconds["predict", "clock"] += time.perf_counter() - clock
            seconds["predict", "cpu"] += time.process_time() - cpu
            for name, server in servers.items():
                clock, cpu = time.perf_counter(), server.cpu()
                assert {status for status, _ in crowd(server, bodies)} == {200}
                seconds[name, "clock"] += time.perf_counter() - clock
                seconds[name, "cpu"] += server.cpu() - cpu
    for (name, kind), spent in seconds.items():
        rate, ratio = options.rounds * len(texts) / spent, spent / seconds["serve", kind]
        print(
            f"{name}, by {kind}: {rate:.1f} notes/s. {CLIENTS} clients get {ratio:.2f} times that"
        )


def _lone(model: Cascade, server: Server, texts: list[str]) -> None:
    connection, calls, requests = HTTPConnection("127.0.0.1", server.port), [], []
    own_cpu, before = 0.0, server.cpu()
    for text in texts:
        clock, cpu = time.perf_counter(), time.process_time()
        model.predict([text])
        calls.append(time.perf_counter() - clock)
        own_cpu += time.process_time() - cpu
        requests.append(timed(connection, "POST", "/v1/predict", body_of(text)))
    call, request = statistics.median(calls), statistics.median(requests)
    print(
        f"A lone note: {1000 * call:.1f} ms in Python, {1000 * request:.1f} ms by HTTP: "
        f"{request / call:.2f} times by the clock, {(server.cpu() - before) / own_cpu:.2f} by CPU"
    )


def endurance(folder: Path, texts: list[str], options: argparse.Namespace) -> None:
    draw, outcomes = random.Random(0), Counter[str]()
    with started("-m", "cascade", "serve", folder) as server:
        for start in range(0, options.requests, 2000):
            numbers = range(start, min(start + 2000, options.requests))
            cases = [
                draw.choice(MALFORMED)
                if draw.random() < 0.1
                # With a new word in each text, a cache that only grows would show.
                else (body_of(f"{draw.choice(texts)} {_new_word(draw, options)}", str(number)), 200)
                for number in numbers
            ]
            answers = crowd(server, [body for body, _ in cases])
            for number, (_, due), (status, answer) in zip(numbers, cases, answers, strict=True):
                is_own = status != 200 or json.loads(answer)["predictions"][0]["id"] == str(number)
                outcomes[f"{status} as due" if status == due and is_own else "wrong"] += 1
            megabytes = server.process.memory_info().rss / 1e6
            print(f"{outcomes.total()} requests: {megabytes:.1f} MB, {dict(outcomes)}", flush=True)


def _new_word(draw: random.Random, options: argparse.Namespace) -> str:
    return "".join(draw.choices("aeioulmnrst", k=9)) if options.new_words else ""


def queue(folder: Path, texts: list[str], options: argparse.Namespace) -> None:
    advisor = Advisor(Cascade.load(folder))
    word = Counter(w for text in texts for w in text.lower().split() if len(w) > 4).most_common(1)
    calls = {
        "the next note": ("POST", "/review/next"),
        "a page of the queue": ("GET", "/queue"),
        "a page of decided notes": ("GET", "/queue?state=done"),
        "a search for the commonest word": ("GET", f"/queue?words={quote(word[0][0])}"),
        "a search for its beginning": ("GET", f"/queue?words={quote(word[0][0][:3])}*"),
        "a search for one id": ("GET", "/queue?words=n777"),
        "a search of the catalogue": ("GET", "/review/catalogue?q=caries+dent"),
    }
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        connections = {}
        for size in (1000, options.notes):
            store = _filled(Path(scratch, f"{size}.db"), advisor, texts, size)
            server = stack.enter_context(
                started("-m", "cascade", "serve", folder, "--store", store)
            )
            print(f"{size} notes: {store.stat().st_size / 1e6:.0f} MB")
            connections[size] = HTTPConnection("127.0.0.1", server.port)
        for name, call in calls.items():
            times = [[timed(each, *call) for each in connections.values()] for _ in range(60)]
            small, large = (1000 * statistics.median(column) for column in zip(*times, strict=True))
            print(f"{name}: {small:.1f} ms and {large:.1f} ms, {large / small:.2f} times")


def _filled(path: Path, advisor: Advisor, texts: list[str], size: int) -> Path:
    """The texts over and over, under new ids. The first half of the queue is decided."""
    store = Store.open(path, create=True)
    Intake(store, advisor, advisor.answers).add([Note(f"n{n}", t) for n, t in enumerate(texts)])
    copied = "text, added, model, answer, suggested, reason, priority"
    with store.writing() as db:
        db.executemany(
            f"INSERT INTO notes (digest, name, {copied}) "
            f"SELECT randomblob(16), ?, {copied} FROM notes WHERE id = ?",
            ((f"n{n}", 1 + n % len(texts)) for n in range(len(texts), size)),
        )
        db.execute(
            """INSERT INTO decisions
            (note, coder, desk, decided, model, action, diagnoses, proposed, sheet)
            SELECT id, 'a', 'a', ?, model, 'code', '[["a", "A"]]', '[]',
            '[["a", "A", "diagnosis", true, true]]' FROM notes
            ORDER BY turn LIMIT ?""",
            [now(), size // 2],
        )
        db.execute(
            "UPDATE notes SET state = 'done', decision = decisions.id FROM decisions "
            "WHERE note = notes.id"
        )
    return path


def coding(folder: Path, texts: list[str], _options: argparse.Namespace) -> None:
    """Accept note after note in Chromium."""
    from playwright.sync_api import sync_playwright

    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        add_notes(Cascade.load(folder), texts, store := Path(scratch, "review.db"))
        with started("-m", "cascade", "serve", folder, "--store", store) as server:
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            page.goto(f"http://127.0.0.1:{server.port}")
            # The server, the browser and its driver.
            programs = [Server(child, 0) for child in psutil.Process().children(recursive=True)]
            before, turns = sum(each.cpu() for each in programs), []
            for _ in texts[1:]:
                page.wait_for_selector("#stage[aria-busy=false]")
                turns.append(page.evaluate(ACCEPT))
            cpu = 1000 * (sum(each.cpu() for each in programs) - before) / len(turns)
    times = sorted(milliseconds for milliseconds, _ in turns)
    print(
        f"From Enter to the next note: median {statistics.median(times):.0f} ms, slowest "
        f"{times[-1]:.0f}, with {cpu:.0f} of CPU in server and browser. "
        f"Marked at once: {sum(bool(marks) for _, marks in turns)} of {len(turns)}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    measures = {measure.__name__: measure for measure in (speed, endurance, queue, coding)}
    parser.add_argument("measure", choices=measures)
    parser.add_argument("model", type=Path)
    parser.add_argument("source", metavar="notes")
    parser.add_argument("--encoder", default=SMALL_ENCODER, help="The plain route's, or none.")
    parser.add_argument("--texts", type=int, default=500)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--requests", type=int, default=20_000)
    parser.add_argument("--new-words", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument("--notes", type=int, default=100_000)
    options = parser.parse_args()
    texts = [note.text for note in itertools.islice(read_notes(options.source), options.texts)]
    measures[options.measure](options.model, texts, options)


if __name__ == "__main__":
    main()
