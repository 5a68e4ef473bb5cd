"""The mirror, the proxies and the certificates in a user's `.condarc`, which py-rattler does not read."""

import os
from pathlib import Path
from typing import Any

import yaml

_CHANNEL = "conda-forge"
# As in conda, a later file overrides an earlier one.
_FILES = ("/etc/conda/.condarc", "~/.config/conda/.condarc", "~/.conda/.condarc", "~/.condarc", "~/.mambarc")


def read() -> dict[str, Any]:
    found: dict[str, Any] = {}
    for name in (*_FILES, os.environ.get("CONDARC", "")):
        if (path := Path(name).expanduser()).is_file():
            try:
                found |= yaml.safe_load(path.read_bytes()) or {}
            except (yaml.YAMLError, TypeError, ValueError):
                # The parser's message may quote a password.
                raise ValueError(f"{path} is not a valid YAML mapping.") from None
    if alias := os.environ.get("CONDA_CHANNEL_ALIAS"):
        found["channel_alias"] = alias
    return found


def conda_forge(condarc: dict[str, Any]) -> str:
    """The URL that this user has for conda-forge, or else its name."""
    urls = [*((condarc.get("mirrored_channels") or {}).get(_CHANNEL) or ())]
    urls += [url for url in condarc.get("channels") or () if url.rstrip("/").endswith(f"/{_CHANNEL}")]
    if server := (condarc.get("custom_channels") or {}).get(_CHANNEL) or condarc.get("channel_alias"):
        urls.append(f"{server.rstrip('/')}/{_CHANNEL}")
    return os.path.expandvars(urls[0]) if urls else _CHANNEL


def environment(condarc: dict[str, Any]) -> dict[str, str]:
    """The environment variables that give py-rattler the same proxies and certificates."""
    proxies = condarc.get("proxy_servers") or {}
    named = {f"{scheme.upper()}_PROXY": proxies.get(scheme) for scheme in ("http", "https")}
    # `ssl_verify` may also be a switch, but certificates are always checked.
    if (bundle := Path(str(condarc.get("ssl_verify"))).expanduser()).is_file():
        named["SSL_CERT_FILE"] = str(bundle)
    return {name: os.path.expandvars(value) for name, value in named.items() if value}
