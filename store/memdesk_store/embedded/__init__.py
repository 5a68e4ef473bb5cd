"""The embedded store: a private Redis or Valkey server in `MEMDESK_HOME`, shared by whoever needs it."""

from memdesk_store.embedded.binary import find_server, install_server
from memdesk_store.embedded.home import log_tail, open_private, private_folder, private_home, socket_path
from memdesk_store.embedded.store import EmbeddedStore

__all__ = [
    "EmbeddedStore",
    "find_server",
    "install_server",
    "log_tail",
    "open_private",
    "private_folder",
    "private_home",
    "socket_path",
]
