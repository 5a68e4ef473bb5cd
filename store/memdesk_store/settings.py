"""Settings, read from `MEMDESK_*` environment variables."""

from datetime import time
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from pydantic import Field, ValidationError, ValidationInfo, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from memdesk_store import urls
from memdesk_store.errors import ConfigurationError, explain


class Settings(BaseSettings):
    """memdesk's configuration, which you can pass as `Memory(settings=...)`.

    A field that you leave out is read from the environment variable of the same name, in capitals and with
    the prefix `MEMDESK_`. For example, `gate_budget_ms` is read from `MEMDESK_GATE_BUDGET_MS`. A bad value
    raises `ConfigurationError`. The configuration page of the reference describes each setting.
    """

    model_config = SettingsConfigDict(
        env_prefix="MEMDESK_", env_ignore_empty=True, frozen=True, hide_input_in_errors=True
    )

    url: str | None = Field(default=None, repr=False)
    broker_url: str | None = Field(default=None, repr=False)
    home: Path = Path("~/.memdesk")
    server_binary: Path | None = None
    fetch_server: bool = True
    server_channel: str | None = Field(default=None, repr=False)

    gate_budget_ms: float = Field(default=150, ge=0, allow_inf_nan=False)
    commit_grace_ms: float = Field(default=60, gt=0, allow_inf_nan=False)
    timeout_seconds: float = Field(default=5, gt=0, allow_inf_nan=False)

    lease_seconds: float = Field(default=60, gt=0, allow_inf_nan=False)
    max_attempts: int = Field(default=5, ge=1)
    sweep_seconds: float = Field(default=10, gt=0, allow_inf_nan=False)
    task_seconds: float = Field(default=600, gt=0, allow_inf_nan=False)
    retention_days: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    heartbeat_file: Path | None = None
    tidy_at: time = time(3, 0)
    timezone: ZoneInfo = ZoneInfo("UTC")

    embedder: str | None = None
    judge: str | None = None
    device: str | None = None
    summariser: str | None = None
    extractor: str | None = None
    extractor_instructions: str | None = None
    openai_base_url: str | None = Field(default=None, repr=False)
    openai_api_key: str | None = Field(default=None, repr=False)
    openai_timeout_seconds: float = Field(default=20, gt=0, allow_inf_nan=False)
    openai_retries: int = Field(default=2, ge=0, le=10)

    token: str | None = Field(default=None, repr=False)
    port: int = Field(default=8765, ge=0, le=65535)
    flower_password: str | None = Field(default=None, repr=False)
    flower_port: int = Field(default=5555, ge=1, le=65535)

    def __init__(self, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            raise ConfigurationError(
                f"Bad setting (an argument or a MEMDESK_* variable). {explain(error)}"
            ) from None

    @property
    def extracts(self) -> bool:
        """Whether these settings name an extractor."""
        return (self.extractor or "none").lower() != "none"

    @field_validator("home")
    @classmethod
    def _absolute(cls, home: Path) -> Path:
        return home.expanduser().resolve()

    @field_validator("port", "flower_port", mode="before")
    @classmethod
    def _not_a_service_link(cls, port: object, info: ValidationInfo) -> object:
        """Ignore MEMDESK_PORT=tcp://10.0.0.1:80, which Kubernetes sets if a Service is named memdesk."""
        if isinstance(port, str) and port.startswith(("tcp://", "udp://", "sctp://")):
            return cls.model_fields[str(info.field_name)].default
        return port

    @field_validator("url")
    @classmethod
    def _redis_url(cls, url: str | None) -> str | None:
        schemes = tuple(f"{scheme}://" for scheme in urls.SINGLE + urls.SEVERAL)
        if url is not None and not url.lower().startswith(schemes):
            raise ValueError(f"must start with one of {', '.join(schemes)}")
        return url
