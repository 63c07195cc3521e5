"""Settings: `cortex.yaml` in CORTEX_HOME, overridden by CORTEX_<SECTION>_<KEY>. `conf/cortex.yaml` explains each."""

import difflib
import re
from collections.abc import Iterable, Mapping
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
import yaml
from msgspec import Meta, Struct

from cortex_client.errors import CortexError

MAX_TEXT_BYTES = 1 << 20
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}


class Logging(Struct, frozen=True):
    level: Literal["debug", "info", "warning", "error"] = "info"


class Memory(Struct, frozen=True):
    max_observation_length: Annotated[int, Meta(ge=1, le=MAX_TEXT_BYTES)] = 256 << 10
    dedupe_window: timedelta = timedelta(minutes=15)


class Search(Struct, frozen=True):
    default_limit: Annotated[int, Meta(ge=1)] = 10
    max_limit: Annotated[int, Meta(ge=1, le=1000)] = 100
    vector: bool = True


class History(Struct, frozen=True):
    folders: tuple[str, ...] = ()


class Brief(Struct, frozen=True):
    # 2,500 tokens are under 9,000 characters; agents put a longer brief in a file and show only its start.
    tokens: Annotated[int, Meta(ge=0, le=2500)] = 600


class Settings(Struct, frozen=True):
    logging: Logging = Logging()
    memory: Memory = Memory()
    search: Search = Search()
    history: History = History()
    brief: Brief = Brief()


TYPES: dict[str, Any] = {
    f"{section.name}.{field.name}": field.type
    for section in msgspec.structs.fields(Settings)
    for field in msgspec.structs.fields(section.type)
}
_VARIABLES = {"CORTEX_" + name.replace(".", "_").upper(): name for name in TYPES}
_SECTION_PREFIXES = tuple(f"CORTEX_{section.upper()}_" for section in Settings.__struct_fields__)


def load(home: Path, environment: Mapping[str, str]) -> Settings:
    sections: dict[str, dict[str, Any]] = {}
    for origin, name, value in [*_from_file(home / "cortex.yaml"), *_from_environment(environment)]:
        section, key = name.split(".")
        try:
            sections.setdefault(section, {})[key] = _converted(name, value)
        except (ValueError, OverflowError) as error:
            raise CortexError(f"{origin}: {name} cannot be {value!r}: {error}") from None
    return msgspec.convert(sections, Settings)


def _from_file(path: Path) -> Iterable[tuple[str, str, Any]]:
    try:
        document = yaml.safe_load(path.read_bytes()) or {}
    except FileNotFoundError:
        return
    except (OSError, yaml.YAMLError) as error:
        raise CortexError(f"{path} cannot be read: {' '.join(str(error).split())}") from None
    if not isinstance(document, dict):
        raise CortexError(f"{path} must hold sections, such as `search:`")
    for section, values in document.items():
        if not isinstance(values, dict | None):
            raise _unknown(str(path), str(section), TYPES)
        for key, value in (values or {}).items():
            if (name := f"{section}.{key}".lower()) not in TYPES:
                raise _unknown(str(path), name, TYPES)
            if value is not None:
                yield str(path), name, value


def _from_environment(environment: Mapping[str, str]) -> Iterable[tuple[str, str, Any]]:
    # Other programs are called Cortex too, so only variables that name one of the sections are claimed.
    for variable, value in environment.items():
        if variable.startswith(_SECTION_PREFIXES) and value:
            if variable not in _VARIABLES:
                raise _unknown("the environment", variable, _VARIABLES)
            yield variable, _VARIABLES[variable], value


def _unknown(origin: str, name: str, known: Iterable[str]) -> CortexError:
    (closest,) = difflib.get_close_matches(name, known, n=1, cutoff=0)
    return CortexError(f"{origin}: {name} is not a setting; did you mean {closest}?")


def _converted(name: str, value: Any) -> Any:
    if TYPES[name] is timedelta:
        return _duration(str(value))
    if name == "history.folders":
        return _folders(value.split(":") if isinstance(value, str) else value)
    return msgspec.convert(value.lower() if isinstance(value, str) else value, TYPES[name], strict=False)


def _duration(text: str) -> timedelta:
    if text == "0":
        return timedelta()
    if not (match := re.fullmatch(r"(\d+(?:\.\d+)?) ?([smhd])", text.lower())):
        raise ValueError("expected a number and a unit, such as 90s, 15m, 2h or 1d")
    return timedelta(seconds=float(match[1]) * _SECONDS[match[2]])


def _folders(value: Any) -> tuple[str, ...]:
    folders = [Path(folder).expanduser() for folder in msgspec.convert(value, list[str])]
    if not all(folder.is_absolute() for folder in folders):
        raise ValueError("each folder must start with / or ~")
    return tuple(map(str, folders))
