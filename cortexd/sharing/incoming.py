"""From the changes that arrive to this store's rows."""

import contextlib
import itertools
from datetime import datetime

from cortex_client.errors import CortexError
from cortexd.core.database import now
from cortexd.core.text import derived_uid
from cortexd.sharing import log, outgoing
from cortexd.sharing.changes import STATE, TEXT, Arrival, Edge, Said, State, Symptom
from cortexd.sharing.kinds import edges
from cortexd.sharing.kinds.kind import Words
from cortexd.sharing.log import Entry, Item
from cortexd.sharing.replica import Replica
from cortexd.store import observations, sessions
from cortexd.store.observations import Record


def in_order(arrivals: list[Arrival]) -> list[Arrival]:
    """Those of an item together, so that it is written once.

    Edges come first: one may bridge a succession whose middle is deleted, which this store would otherwise do again.
    """
    places = {uid: place for place, uid in enumerate(dict.fromkeys(one.change.uid for one in arrivals))}
    return sorted(arrivals, key=lambda one: (not isinstance(one.change.says, Edge), places[one.change.uid]))


def take(replica: Replica, arrivals: list[Arrival]) -> int:
    """Counts those that are new."""
    by_item = itertools.groupby(arrivals, lambda one: one.change.uid)
    return sum(_take(replica, shared_uid, list(own)) for shared_uid, own in by_item)


def recover(replica: Replica, item: Item) -> None:
    """Put teammates' words in the place of this store's, which went with its sessions; and say so if those had left."""
    with contextlib.suppress(CortexError), replica.tx.savepoint():
        was_own, item.is_own = item.is_own, False
        _bring_in_line(replica, item, None, texts := log.entries(replica.tx, item, TEXT))
        if was_own:
            log.say(replica.tx, item, texts[-1].says(), now())


def _take(replica: Replica, shared_uid: str, arrivals: list[Arrival]) -> int:
    tx = replica.tx
    item = log.item(tx, replica.project, shared_uid) or log.new_item(tx, replica.project, shared_uid)
    texts = [one.change.says for one in arrivals if one.change.says.part() == TEXT]
    is_unbound = not item.uid and not item.is_erased()
    held = _adopt(replica, item, texts) if is_unbound else observations.with_uid(tx, item.uid or "")
    if held or not (is_unbound or item.is_edge or item.is_erased()):
        outgoing.catch_up(replica, item, held)
    fresh = []
    for change, uid, author, place, _ in arrivals:
        if item.is_erased() and change.says.part() != STATE:
            continue
        if entry := log.add(tx, item, change, uid, author):
            fresh.append(entry)
        else:
            log.note_seen(tx, item, change.says.part(), uid, place)
    if fresh and not item.is_erased():
        _bring_in_line(replica, item, held, fresh)
    if is_unbound and held and item.uid:
        outgoing.say_edges(replica, held)
    return len(fresh)


def _adopt(replica: Replica, item: Item, texts: list[Said]) -> Record | None:
    """Give an item its uid here, and find the observation that the store has learnt or imported by itself, if any."""
    tx, project = replica.tx, replica.project
    if not texts:
        twin = observations.with_uid(tx, item.shared_uid)
        if not (twin and replica.covers(twin)) or log.item_of(tx, project, twin.uid):
            return None
        uid, name = twin.uid, twin.kind
    elif kind := replica.kinds.by_name.get(name := _kind_of(texts[0])):
        uid = kind.own_uid(tx, project, item.shared_uid, texts[0])
    else:
        return None
    twin = observations.with_uid(tx, uid)
    # A teammate has no say over another project's observation, or a personal one.
    if log.item_of(tx, project, uid) or (twin and not (replica.covers(twin) and twin.kind == name)):
        spare = (derived_uid(project, item.shared_uid, number) for number in itertools.count())
        uid, twin = next(one for one in spare if not observations.id_of(tx, one)), None
    if observations.was_erased(tx, uid):
        log.close(tx, item)
        return None
    item.uid = uid
    if twin and not outgoing.may_start(replica, twin):  # What was put away before it was shared is nobody's news.
        item.state, item.digest = outgoing.state_of(twin), replica.digest_of(twin)
    log.save(tx, item)
    return twin


def _bring_in_line(replica: Replica, item: Item, held: Record | None, fresh: list[Entry]) -> None:
    tx, parts = replica.tx, {entry.part for entry in fresh}
    state = log.standing(tx, item, STATE) if STATE in parts or not held else None
    if state and state.says() == State(state="erased"):
        _erase(replica, item, held, state.author or "")
        return
    is_new = not item.digest or not held
    if TEXT in parts:
        texts = log.entries(tx, item, TEXT)
        if len({type(entry.says()) for entry in texts}) > 1 or (held and held.kind != _kind_of(texts[0].says())):
            raise CortexError("it would turn one kind of item into another")
        if isinstance(texts[0].says(), Edge):
            edges.put(tx, replica.project, item)
            return
        held = _take_texts(replica, item, held, texts, fresh)
    if not held:
        return
    for entry in log.all_standing(tx, item) if is_new else [log.entries(tx, item, part)[-1] for part in parts]:
        held = _take_fact(replica, item, held, entry)
    item.digest = replica.digest_of(held)
    log.save(tx, item)
    for edge in log.awaiting(tx, replica.project, item.shared_uid):
        edges.put(tx, replica.project, edge)


def _take_texts(
    replica: Replica, item: Item, held: Record | None, texts: list[Entry], fresh: list[Entry]
) -> Record | None:
    """The last one stands, and the others become revisions."""
    assert item.uid
    tx, kind, at = replica.tx, replica.kinds.by_name[_kind_of(texts[0].says())], now()
    is_new, last = not held, texts[-1]
    if last.author and (is_new or last in fresh):
        kind.put(tx, replica.project, item.uid, held, Words(last.says(), last.author, min(last.at, at)))
        held = observations.with_uid(tx, item.uid)
    lost = (
        kind.earlier(Words(entry.says(), entry.author, min(entry.at, at)), min(successor.at, at))
        for entry, successor in itertools.pairwise(texts)
        if entry.author and entry.digest != last.digest and (is_new or entry in fresh)
    )
    if held and (earlier := [text for text in lost if text]):
        replica.kinds.writer.add_history(tx, held, earlier)
    return held


def _take_fact(replica: Replica, item: Item, held: Record, standing: Entry) -> Record:
    tx, writer, lessons = replica.tx, replica.kinds.writer, replica.kinds.lessons
    if standing.part == TEXT:
        return held
    match standing.says():
        case State(state="deleted") if _delete(replica, held, standing.author or "", min(standing.at, now())):
            item.state = "deleted"
            return observations.known(tx, held.id)
        case State(state="live"):
            item.state, was_deleted = "live", held.state == "deleted"
            lessons.note_return(tx, writer.restore(tx, held) if was_deleted else held, was_deleted)
            return observations.known(tx, held.id)
        case Symptom() as symptom:
            lessons.add_symptom(tx, held, symptom, standing.author, min(standing.at, now()))
        case _:
            replica.count(held, standing)
    return held


def _delete(replica: Replica, held: Record, author: str, at: datetime) -> bool:
    """False while that waits for the user."""
    if held.state != "deleted":
        if replica.kinds.lessons.is_held_back(replica.tx, held, author):
            return False
        replica.kinds.writer.delete(replica.tx, held, max(held.updated_at, at))
    return True


def _erase(replica: Replica, item: Item, held: Record | None, author: str) -> None:
    """What this store has learnt by itself stays, and a note that it has had a hand in is merely deleted."""
    tx = replica.tx
    if not held:
        edges.take_back(tx, item.uid or "")
    elif held.kind != "note" and held.type != "rule" and any(replica.kinds.by_name[held.kind].facts(tx, held)):
        observations.log_change(tx, held.uid)  # So that it is shared anew.
    elif item.is_own or held.session_id != sessions.shared_id(replica.project):
        _delete(replica, held, author, now())
    elif held.state == "deleted" or not replica.kinds.lessons.is_held_back(tx, held, author):
        replica.kinds.writer.erase(tx, held, now(), for_good=held.kind == "note")  # Its error may be met here yet.
    log.close(tx, item)
    for edge in log.awaiting(tx, replica.project, item.shared_uid):
        log.close(tx, edge)


def _kind_of(says: Said) -> str:
    return type(says).__name__.lower()
