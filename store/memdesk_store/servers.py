"""What the servers say of themselves. A managed server or an ACL may refuse any of it."""

from memdesk_store.audit import pairs
from memdesk_store.errors import ConfigurationError, StoreError, StoreUnavailableError
from memdesk_store.store import Store

Fields = dict[str, str]


def info(store: Store, *sections: str) -> dict[str, Fields]:
    """The fields of INFO, by each primary's address."""
    return {
        address: {name: value for name, _, value in (line.partition(":") for line in text.splitlines())}
        for address, text in store.on_every_server("INFO", *sections).items()
    }


def config(store: Store, *names: str) -> dict[str, Fields]:
    """These settings, by each primary's address. Empty if CONFIG is forbidden or renamed."""
    try:
        replies = store.on_every_server("CONFIG", "GET", *names)
    except StoreUnavailableError:
        raise
    except (ConfigurationError, StoreError):
        return {}
    return {address: pairs(flat) for address, flat in replies.items()}
