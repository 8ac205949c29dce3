"""The users file: people with a password and programs with a token, both kept only as hashes."""

import hashlib
import hmac
import secrets
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from cascade.errors import CascadeError, option
from cascade.files import atomic_file, user_path

FORMAT_VERSION = 1
SHORTEST_PASSWORD = 10
LONGEST_NAME = 64
_SCRYPT_MEMORY = 2**26


class Password(BaseModel, frozen=True):
    """A scrypt hash, with the costs that it was made with."""

    salt: str = Field(default_factory=secrets.token_hex)
    n: int = 2**15
    r: int = 8
    p: int = 3
    hash: str = ""

    @classmethod
    def of(cls, password: str) -> "Password":
        blank = cls()
        return blank.model_copy(update={"hash": blank._hashed(password)})

    def matches(self, password: str) -> bool:
        return hmac.compare_digest(self._hashed(password), self.hash)

    def _hashed(self, password: str) -> str:
        typed = unicodedata.normalize("NFKC", password).encode(errors="replace")
        costs = {"n": self.n, "r": self.r, "p": self.p, "maxmem": _SCRYPT_MEMORY}
        return hashlib.scrypt(typed, salt=self.salt.encode(), **costs).hex()


class Users(BaseModel):
    format_version: int
    people: dict[str, Password] = {}
    # The SHA-256 of each program's token, which is too long and random to need a slow hash.
    programs: dict[str, str] = {}

    @classmethod
    def load(cls, path: Path) -> "Users":
        if not path.is_file():
            raise CascadeError(
                f"The users file {path} does not exist. "
                f"Make it with `cascade users add NAME {option('users', path)}`."
            )
        try:
            users = cls.model_validate_json(path.read_bytes().removeprefix(b"\xef\xbb\xbf"))
        except ValidationError:
            raise CascadeError(
                f"{path} is not a users file. Give one that `cascade users add` wrote."
            ) from None
        if users.format_version > FORMAT_VERSION:
            raise CascadeError(f"{path} comes from a newer release. Upgrade clinical-cascade.")
        return users

    def program_with(self, token: str) -> str | None:
        digest = token_digest(token)
        return next((n for n, d in self.programs.items() if hmac.compare_digest(d, digest)), None)


def user_name(name: str) -> str:
    """The same name, however its case and spaces were typed."""
    return " ".join(unicodedata.normalize("NFKC", name).lower().split())


def token_digest(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def add_person(path: Path, name: str, password: str) -> None:
    """Add a person who may sign in to the review app, or give one a new password."""
    if len(password) < SHORTEST_PASSWORD:
        raise CascadeError(
            f"The password is too short. Use {SHORTEST_PASSWORD} characters or more."
        )
    with _editing(path) as users:
        users.people[_checked(name)] = Password.of(password)


def add_program(path: Path, name: str) -> str:
    """Give a program a new token, in place of any that it had. It can't be shown again."""
    token = secrets.token_urlsafe(32)
    with _editing(path) as users:
        users.programs[_checked(name)] = token_digest(token)
    return token


def remove_user(path: Path, name: str) -> None:
    with _editing(path) as users:
        removed = [group.pop(user_name(name), None) for group in (users.people, users.programs)]
        if not any(removed):
            known = ", ".join(sorted({*users.people, *users.programs})) or "nobody"
            raise CascadeError(f"{path} has no user {name}. It has {known}.")


def _checked(name: str) -> str:
    name = user_name(name)
    if not (0 < len(name) <= LONGEST_NAME and name.isprintable()):
        raise CascadeError(f"Give a name of 1 to {LONGEST_NAME} printable characters.")
    return name


@contextmanager
def _editing(path: Path) -> Iterator[Users]:
    path = user_path(path).resolve()
    users = Users.load(path) if path.exists() else Users(format_version=FORMAT_VERSION)
    yield users
    with atomic_file(path) as draft:
        draft.touch(0o600)
        if path.exists():
            draft.chmod(path.stat().st_mode)
        draft.write_text(users.model_dump_json(indent=1) + "\n", encoding="utf-8")
