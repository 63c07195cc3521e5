"""The audit log. Each entry's hash covers the one before it, and none holds text, so erasing breaks no chain.

A chain cannot show that its own end was cut off. So the last entry is also noted in a file beside the store.
"""

import hashlib
import hmac
import logging
from pathlib import Path

import msgspec
from msgspec import Struct

from cortex_client.protocol import AuditEntry, ListAudit, Verification, VerifyAudit
from cortexd.core.database import Connection, Database, now
from cortexd.core.feature import Caller, Feature
from cortexd.core.tables import Local

_log = logging.getLogger(__name__)

CORTEX = "cortex"
_MOST_PROBLEMS = 20
_TEXTS = ("at", "actor", "action", "kind", "target", "digest", "previous", "hash")


class _Head(Struct, frozen=True):
    start: str
    """What the first entry follows. It tells this log from that of a store which was here before."""
    seq: int
    hash: str


def actor(caller: Caller) -> str:
    return "user" if caller.at_terminal else "script" if caller.source == "user" else caller.source


def digest(db: Connection, shown: object) -> str:
    """Keyed, so that a short text cannot be guessed from a copy of the log."""
    return hmac.new(_key(db), msgspec.json.encode(shown, order="sorted"), "sha256").hexdigest()


def head_file(store: Path) -> Path:
    return Path(f"{store}-audit-head")


class Audit:
    def __init__(self, db: Database) -> None:
        self._db, self._head_file = db, head_file(db.path)

    def feature(self) -> Feature:
        return Feature({ListAudit: self.listed, VerifyAudit: self.verify}, tables=[Local("audit"), Local("audit_key")])

    def append(
        self, tx: Connection, actor: str, action: str, kind: str, target: str, approval_id: int | None, digest: str
    ) -> None:
        last = self._last(tx)  # Also if that one has gone, so that later entries do not close the gap.
        row = {"seq": last.seq + 1, "at": now().isoformat(timespec="microseconds"), "previous": last.hash}
        row |= {"actor": actor, "action": action, "kind": kind, "target": target}
        row |= {"approval_id": approval_id, "digest": digest}
        head = _Head(last.start, last.seq + 1, _hash(row))
        tx.insert("audit", row | {"hash": head.hash})
        tx.after_commit(lambda: self._note(head))

    async def listed(self, request: ListAudit, caller: Caller) -> list[AuditEntry]:
        sql = "SELECT * FROM (SELECT * FROM audit ORDER BY seq DESC LIMIT ?) ORDER BY seq"
        return await self._db.read(Connection.all, AuditEntry, sql, request.limit)

    async def verify(self, request: VerifyAudit, caller: Caller) -> Verification:
        return await self._db.write(self._verify)  # On the write thread, where the rows and the file are in step.

    def _verify(self, db: Connection) -> Verification:
        # As bytes, since an altered entry need not hold text.
        columns = ", ".join(f"CAST({name} AS BLOB) AS {name}" for name in _TEXTS)
        stored = db.execute(f"SELECT seq, approval_id, {columns} FROM audit ORDER BY seq")
        rows = [dict(row) | {name: row[name].decode(errors="replace") for name in _TEXTS} for row in stored]
        start = _start(db)
        seq, previous, problems = 0, start, []
        for row in rows:
            stated = row.pop("hash")
            if row["seq"] != seq + 1:
                problems.append(_missing(seq + 1, row["seq"] - 1))
            if _hash(row) != stated:
                problems.append(f"entry {row['seq']} was altered or moved")
            elif row["seq"] == seq + 1 and row["previous"] != previous:
                problems.append(f"entry {row['seq']} does not follow from the one before it")
            seq, previous = row["seq"], stated
        if (last := self._last(db)).seq > seq:
            problems.append(_missing(seq + 1, last.seq))
        elif last.hash != previous:
            problems.append(f"entry {seq} is not the one that was written last")
        return Verification(not problems, len(rows), str(previous), problems[:_MOST_PROBLEMS])

    def _last(self, db: Connection) -> _Head:
        start = _start(db)
        seq, hash = db.execute("SELECT max(seq), hash FROM audit").fetchone()
        stored = _Head(start, max(seq or 0, db.last_id("audit")), hash or start)
        try:
            noted = msgspec.json.decode(self._head_file.read_bytes(), type=_Head)
        except (OSError, msgspec.DecodeError):
            return stored
        return noted if noted.start == start and noted.seq >= stored.seq else stored

    def _note(self, head: _Head) -> None:
        try:
            (draft := Path(f"{self._head_file}.new")).write_bytes(msgspec.json.encode(head))
            draft.replace(self._head_file)
        except OSError as error:
            _log.warning("the end of the audit log was not noted: %s", error)


def _key(db: Connection) -> bytes:
    return bytes(db.value("SELECT CAST(key AS BLOB) FROM audit_key") or b"")


def _start(db: Connection) -> str:
    return hashlib.sha256(_key(db)).hexdigest()


def _hash(row: dict[str, object]) -> str:
    return hashlib.sha256(msgspec.json.encode(row, order="sorted")).hexdigest()


def _missing(first: int, last: int) -> str:
    return f"entry {first} is missing" if first >= last else f"entries {first} to {last} are missing"
