"""Who is calling: tokens, sign-ins and their sessions."""

import asyncio
import hmac
import logging
import secrets
import time
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from cascade.errors import CascadeError
from cascade.serving.users import FORMAT_VERSION, Password, Users, token_digest, user_name

logger = logging.getLogger(__name__)

SESSION_COOKIE = "cascade_session"
SESSION_SECONDS = 12 * 3600
_ATTEMPTS = 5
_PAUSE_SECONDS = 60
_DEVICE_CHARACTERS = 16


@dataclass(frozen=True)
class Caller:
    name: str
    # Only people may read stored notes.
    is_person: bool
    # What tells this sign-in from the person's others.
    session: str = ""


@dataclass(frozen=True)
class _Session:
    name: str
    # A new password, or the user's removal, ends the session.
    password: Password
    ends: float


class Cookies(NamedTuple):
    session: str
    device: str


class TooManyAttemptsError(Exception):
    pass


class Access:
    """Sessions live in memory, so a restart ends them. The users file is read when it changes."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._stamp = self._file_stamp()
        self._loaded = Users.load(path)
        self._sessions: dict[str, _Session] = {}
        self._attempts: dict[tuple[str, str], list[float]] = {}
        # A hash takes 32 MB and a core for a moment, so they take turns.
        self._hashing = asyncio.Lock()

    def caller(self, authorization: str, cookie: str) -> Caller | None:
        users = self._users()
        scheme, _, token = authorization.partition(" ")
        if scheme.lower() == "bearer":
            name = users.program_with(token.strip())
            return Caller(name, is_person=False) if name else None
        session = self._sessions.get(digest := token_digest(cookie))
        if (
            session
            and session.ends > time.time()
            and users.people.get(session.name) == (session.password)
        ):
            return Caller(session.name, is_person=True, session=digest[:16])
        return None

    async def sign_in(self, name: str, password: str, address: str, device: str) -> Cookies | None:
        """The cookies of a new session, or None if the name or the password is wrong.

        Many desks may share an address, so a browser at which this person has signed in before has
        attempts of its own. `device` is the cookie that shows it.
        """
        name = user_name(name)
        stored = self._users().people.get(name)
        is_known = stored and hmac.compare_digest(device.encode(), _device(stored, device).encode())
        desk = device if is_known else address
        self._count_attempt(name, desk)
        async with self._hashing:
            # An unknown name takes as long as a known one.
            matches = await asyncio.to_thread((stored or Password()).matches, password)
        if not (stored and matches):
            logger.warning("A sign-in from %s failed.", address)
            return None
        logger.info("%s signed in from %s.", name, address)
        self._attempts.pop((name, desk), None)
        cookie, now = secrets.token_urlsafe(32), time.time()
        self._sessions = {key: kept for key, kept in self._sessions.items() if kept.ends > now}
        self._sessions[token_digest(cookie)] = _Session(name, stored, now + SESSION_SECONDS)
        return Cookies(cookie, _device(stored, secrets.token_hex()))

    def sign_out(self, cookie: str) -> None:
        self._sessions.pop(token_digest(cookie), None)

    def _count_attempt(self, name: str, desk: str) -> None:
        """By name and desk, so that a stranger's guesses lock nobody out of their own desk."""
        now = time.monotonic()
        since = now - _PAUSE_SECONDS
        self._attempts = {key: times for key, times in self._attempts.items() if times[-1] > since}
        times = self._attempts.setdefault((name, desk), [])
        if len(times) >= _ATTEMPTS:
            raise TooManyAttemptsError
        times.append(now)

    def _users(self) -> Users:
        if (stamp := self._file_stamp()) != self._stamp:
            self._stamp = stamp
            try:
                self._loaded = Users.load(self._path)
            except (CascadeError, OSError) as error:
                logger.error("Nobody is let in until the users file is put right: %s", error)
                self._loaded = Users(format_version=FORMAT_VERSION)
        return self._loaded

    def _file_stamp(self) -> tuple[int, int] | None:
        try:
            status = self._path.stat()
        except OSError:
            return None
        return status.st_ino, status.st_ctime_ns


def _device(password: Password, cookie: str) -> str:
    """The cookie's random start, signed. A new password makes every browser unknown again."""
    start = cookie[:_DEVICE_CHARACTERS]
    return start + hmac.digest(password.hash.encode(), start.encode(), "sha256").hex()
