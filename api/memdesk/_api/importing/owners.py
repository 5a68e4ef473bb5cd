"""Whose memory a record is, and the scope that keeps it apart from everyone else's."""

from collections.abc import Mapping
from typing import NamedTuple

from memdesk._api.base import DEFAULT_SCOPE
from memdesk._api.importing import names
from memdesk._api.importing.options import Options, Place, Warn
from memdesk_store.errors import InvalidInputError
from memdesk_store.records import to_json

# The parts of a scope's name, each a label and a name. A record that names no owner has none.
Owner = tuple[tuple[str, str], ...]

# The export of a team on Claude holds the accounts of all its members.
ACCOUNT = "account_uuid"

_EMPTY: tuple[object, ...] = (None, "", [], {})
_ID_KEYS = ("id", "userid", "uuid", "uid")


class _Claim(NamedTuple):
    owner: Owner
    place: Place


def owner_of(fields: Mapping[str, object], options: Options) -> Owner:
    """The owner that a record names. A user's memories stay together, whichever agent or run made them."""
    if options.ignore_owners:
        return ()
    found = _named(fields, options)
    if isinstance(metadata := fields.get("metadata"), dict) and "scope" not in found:
        found = _named(metadata, options) | found
    scope, namespace, user = found.get("scope"), found.get("namespace"), found.get("user")
    if scope:
        return _plain(scope, user) if user and user != scope else _plain(scope)
    if user:
        return _plain(namespace, user) if namespace else _plain(user)
    # With no user named, each run may be a different person's, so the run is part of the owner. So is the
    # session, but only for agent-memory-server, which ties a memory to its session.
    if options.format != "agent-memory-server":
        found.pop("session", None)
    return tuple((f"{role}:", found[role]) for role in names.OWNERS if role in found)


def _named(fields: Mapping[str, object], options: Options) -> dict[str, str]:
    roles = names.roles(tuple(fields), options.column, options.owner_column)
    return {
        role: _name(value)
        for role in names.OWNERS
        for key in reversed(roles.get(role, ()))
        if (value := fields[key]) not in _EMPTY
    }


def other_speaker(fields: Mapping[str, object], options: Options) -> str | None:
    """The key that names a speaker other than the record's owner, or None if there is no such key.

    Such a record is never merged. "I am vegan" from two speakers is two facts, and the second may come in a
    later file.
    """
    if options.format == "mcp":  # There, "from" is one end of a relation.
        return None
    owner = {name for label, name in owner_of(fields, options)[-1:] if not label}
    for part in (fields, fields.get("metadata")):
        if isinstance(part, Mapping):
            roles = names.roles(tuple(part), options.column, options.owner_column)
            keys = [key for key in roles.get("speaker", ()) if part[key] not in _EMPTY]
            # In a chat of several people, each has the role "user" and a name.
            for key in keys and keys + [key for key in roles.get("person", ()) if part[key] not in _EMPTY]:
                if (name := _name(part[key])) not in owner and name.strip().lower() not in names.THE_USER:
                    return str(key)
    return None


def _name(value: object) -> str:
    """An owner's name as a string.

    An object is named by its id. One with no id is written out whole, as two people may share a name.
    """
    if isinstance(value, dict):
        ids = {names.normalise(str(key)): each for key, each in value.items() if each not in _EMPTY}
        known = [ids[key] for key in _ID_KEYS if key in ids] or list(ids.values())[: len(ids) == 1]
        if known and not isinstance(known[0], dict | list):
            value = known[0]
    return value if isinstance(value, str) else to_json(value)


def scope_of(owner: Owner, options: Options) -> str:
    return options.scope or options.scope_prefix + _spell(owner)


def _spell(owner: Owner) -> str:
    return "/".join(label + name for label, name in owner) or DEFAULT_SCOPE


def _plain(*parts: str) -> Owner:
    return tuple(("", part) for part in parts)


def _where(place: Place) -> str:
    return f"on line {place.line}" + f" of {place.file}" * bool(place.file)


class OwnerSurvey:
    """Refuses a file in which two owners would share a scope, and warns of one in which they might."""

    def __init__(self, warn: Warn) -> None:
        self._warn = warn
        self._claims: dict[str, _Claim] = {}
        self._people: dict[str, object] = {}
        self._told_of_speakers = False

    def see(self, place: Place, fields: Mapping[str, object], options: Options) -> None:
        owner = owner_of(fields, options)
        self._claim(place, owner, options)
        if speaker := other_speaker(fields, options):
            if not self._told_of_speakers:
                self._told_of_speakers = True
                self._warn(
                    f'"{speaker}" names speakers other than the user. Their records are never merged, as two '
                    f'may say the same of themselves. To give each a scope, use --owner-column "{speaker}".'
                )
        elif not (owner or options.ignore_owners or options.owner_column):
            if options.format == "claude" and self._differs(fields, ACCOUNT):
                raise InvalidInputError(
                    "The export holds several people's accounts, so nothing was imported. To give each a "
                    f"scope, use --owner-column {ACCOUNT}. If they are all one owner, add --ignore-owners."
                )
            for key in names.roles(tuple(fields), options.column).get("person", ())[:1]:
                if self._differs(fields, key):
                    self._warn(
                        f'Records that differ in "{key}" share a scope, where equal texts merge. '
                        f'If it says whose memory each is, import with --owner-column "{key}".'
                    )

    def _differs(self, fields: Mapping[str, object], key: str) -> bool:
        return bool(fields.get(key)) and self._people.setdefault(key, fields[key]) != fields[key]

    def _claim(self, place: Place, owner: Owner, options: Options) -> None:
        scope = scope_of(owner, options)
        first = self._claims.setdefault(scope, _Claim(owner, place))
        if first.owner == owner or {first.owner, owner} == {(), _plain(DEFAULT_SCOPE)}:
            return
        a, b = (repr(_spell(one)) if one else "nobody" for one in (first.owner, owner))
        advice = (
            "Leave out --scope to give each its own, or use --scope-prefix to put a name in front of those. "
            "If they are all one owner, add --ignore-owners."
            if options.scope
            else "Rename one of them."
        )
        raise InvalidInputError(
            f"The file has more than one owner ({a} {_where(first.place)}, {b} {_where(place)}), "
            f"whose memories would merge in the scope {scope!r}, so nothing was imported. {advice}"
        )
