"""Settings, from the environment and from `.env` in the data folder."""

import re
import shlex
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, IPvAnyNetwork, ValidationError, ValidationInfo, field_validator, model_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from shared.domain.model_servers import normalise_server_url
from shared.domain.validation import describe_error, matching
from shared.errors import Invalid
from shared.folders import data_folder, default_cache_folder


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="VOID_",
        env_file_encoding="utf-8-sig",
        env_ignore_empty=True,
        extra="ignore",
        use_attribute_docstrings=True,
    )

    data: Path = Field(default_factory=data_folder)
    """The data folder: `/var/lib/void` for root, otherwise `~/.local/share/void`."""
    cache: Path = Field(default_factory=default_cache_folder)
    """For downloaded programs and models: `/var/cache/void` for root, otherwise `~/.cache/void`."""
    host: str = "127.0.0.1"
    """The address to listen on. `0.0.0.0` opens Void to the LAN."""
    port: int = Field(8420, ge=1, le=65535)
    """The port to listen on."""
    public_url: str | None = None
    """The address that people use to reach Void, for links."""
    database_url: str | None = None
    """An existing Postgres server with pgvector, in place of the embedded one."""
    database_admin_url: str | None = None
    """That server as the role that owns the schema. The role in `VOID_DATABASE_URL` then only gets the rows."""
    blob_url: (
        Annotated[
            str, matching(r"^s3://[A-Za-z0-9._-]+(/.*)?$", "should be s3://BUCKET or s3://BUCKET/PREFIX")
        ]
        | None
    ) = None
    """Where stored files are kept, as `s3://bucket/prefix`. Otherwise in `blobs` in the data folder."""
    s3_endpoint: (
        Annotated[str, matching(r"^https?://[^\s/]+(/\S*)?$", "should be an http:// or https:// address")]
        | None
    ) = None
    """The S3 server for stored files and backups, such as `http://nas:9000`. Otherwise Amazon's."""
    s3_region: str | None = None
    """The S3 region, if the server needs one."""
    s3_access_key: str | None = None
    """The id of its access key. Otherwise the usual `AWS_` variables and files are used."""
    s3_secret_key: str | None = None
    """The secret of that key."""
    backup_url: str | None = None
    """Where scheduled backups go: a folder, or `s3://bucket/prefix`. Otherwise `backups` in the data folder."""
    backup_hours: int = Field(24, ge=0, le=8760)
    """The hours between scheduled backups; 0 turns them off."""
    backup_keep_days: int = Field(7, ge=1)
    """How many daily backups are kept."""
    backup_keep_weeks: int = Field(4, ge=0)
    """How many weekly backups are kept."""
    backup_keep_months: int = Field(6, ge=0)
    """How many monthly backups are kept."""
    backup_before_upgrade: bool = True
    """`false` lets a new release migrate the database without a backup."""
    recovery_key: str | None = None
    """For `void restore`: the key that `void recovery-key` printed. Otherwise it is asked for at a terminal."""
    restore_test_days: int = Field(7, ge=0, le=365)
    """The days between restore tests of the newest backup; 0 turns them off."""
    owner_token: str | None = None
    """The owner's token. Otherwise one is generated and kept in `owner-token` in the data folder."""
    log_format: Literal["text", "json"] = "text"
    """The log's lines: `text` or `json`."""
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    """The least that is logged: `debug` (reads too), `info`, `warning` or `error`."""
    run_only: Annotated[list[str], NoDecode] = []
    """The functions that this `void up` runs, separated by commas; `http` is all HTTP ones. By default all."""
    run_except: Annotated[list[str], NoDecode] = []
    """The functions that it leaves to other runtimes on the same database."""
    run_slots: int | None = Field(None, ge=1)
    """The most workers that it starts for one function. By default the function's `concurrency`."""
    access_team: str | None = None
    """Your Cloudflare Access team: its name or address. Turns on the check of Access's JWT."""
    access_aud: Annotated[list[str], NoDecode] = []
    """The AUD tag of Void's Access application, or several separated by commas."""
    access_emails: Annotated[list[str], NoDecode] = []
    """The e-mail addresses that may be the owner through Access, separated by commas."""
    access_signs_in: bool = True
    """Whether such an address signs in to the web app by itself. With `false` it also needs the owner token."""
    agent_rate: int = Field(1200, ge=0, le=1_000_000)
    """The requests that each agent may make in a minute; 0 for no limit."""
    public_rate: int = Field(120, ge=0, le=1_000_000)
    """The requests that each visitor of status pages and share links may make in a minute; 0 for no limit."""
    idle_seconds: float = Field(60, gt=0)
    """How long a worker waits for more work before it stops."""
    fetch_allow: Annotated[list[IPvAnyNetwork], NoDecode] = []
    """Private networks (CIDRs, separated by commas) that an agent's URL or a public redirect may reach."""
    ocr_language: str = "eng"
    """Tesseract's languages for OCR, such as `eng+deu`."""
    browser: Annotated[
        str,
        matching(
            r"^(auto|off|/.+|(https?|wss?)://\S+)$",
            "should be auto, off, a program's whole path, or a DevTools address",
        ),
    ] = "auto"
    """The Chromium for pages that need one: `auto`, `off`, a program's path, or a DevTools address."""
    search_language: str = "english"
    """The language of word stems in search, such as `german`; `none` turns stemming off."""
    embedder: Literal["builtin", "ollama", "openai"] = "builtin"
    """What makes embeddings: `builtin`, `ollama`, or `openai` for the server at `VOID_OPENAI_EMBED_URL`."""
    summariser: Literal["ollama", "openai"] = "ollama"
    """What writes summaries: `ollama`, or `openai` for the server at `VOID_OPENAI_URL`."""
    ollama_url: str | None = None
    """Where Ollama listens, such as `http://127.0.0.1:11434`. Each model setting wins over Settings > Models."""
    ollama_embed_model: str = "nomic-embed-text"
    """The Ollama model that makes embeddings."""
    ollama_model: str = "qwen3:4b-instruct"
    """The Ollama model that writes summaries and answers in chat."""
    openai_url: str | None = None
    """An OpenAI-compatible server for chat and summaries, such as `http://127.0.0.1:8080/v1`."""
    openai_api_key: str | None = None
    """That server's key, if it needs one."""
    openai_model: str | None = None
    """Its model that writes summaries and answers in chat."""
    openai_context: int | None = Field(None, ge=1024)
    """That model's context in tokens. By default what the server says, or else 4,096."""
    openai_embed_url: str | None = None
    """An OpenAI-compatible server for embeddings. It may be the same one."""
    openai_embed_api_key: str | None = None
    """That server's key, if it needs one."""
    openai_embed_model: str | None = None
    """Its model that makes embeddings."""
    anthropic_api_key: str | None = None
    """Lets a companion be set to use Claude. What it reads in a chat is then sent to Anthropic."""
    anthropic_model: str = "claude-sonnet-5-6"
    """The model of the companions that use Claude and name none."""
    claude_program: str | None = None
    """The path of `claude`. Lets a companion answer through Claude Code, and send what it reads to Anthropic."""
    claude_oauth_token: str | None = None
    """What `claude setup-token` prints. Otherwise the program uses the login of the user that runs Void."""
    whisper_model: str = "small"
    """The Whisper model that transcribes speech: a name that faster-whisper knows, or a folder."""
    deadman_url: str | None = None
    """A URL that Void requests every minute while probing and notifying work, so that you notice when it stops."""
    weather_url: str = "https://api.open-meteo.com"
    """The Open-Meteo server that gives the forecast, once the dashboard has a place."""
    geocoding_url: str = "https://geocoding-api.open-meteo.com"
    """The Open-Meteo server that finds that place by its name."""
    sops_file: Path | None = None
    """The SOPS file that `sops:` pointers name keys in, unless they name a file themselves."""
    infisical_url: str | None = None
    """The Infisical server for `infisical:` pointers."""
    infisical_client_id: str | None = None
    """The client id of Void's machine identity there."""
    infisical_client_secret: str | None = None
    """Its client secret."""
    infisical_project: str | None = None
    """The id of the Infisical project."""
    infisical_environment: str = "prod"
    """The slug of its environment."""
    vault_command: str = "bw get password"
    """The command that prints a secret for `vault:NAME`, given NAME as its last argument. Or `pass show`, `op read`."""
    url: str | None = None
    """For client commands: the Void to talk to. By default the one running on the data folder."""
    token: str | None = None
    """For client commands: the token to use. By default the owner's, except for `void mcp`."""
    access_token: str | None = None
    """For client commands through Access, as a person: what `cloudflared access token -app=URL` prints."""
    access_client_id: str | None = None
    """For client commands through Access, as an agent: a service token's client id."""
    access_client_secret: str | None = None
    """That service token's client secret."""

    @field_validator("fetch_allow", "access_aud", "access_emails", "run_only", "run_except", mode="before")
    @classmethod
    def _split_list(cls, value: object) -> object:
        return value.replace(",", " ").replace(";", " ").split() if isinstance(value, str) else value

    @field_validator("vault_command")
    @classmethod
    def _require_a_command(cls, value: str) -> str:
        # The setting is not quoted in the error, since it may hold a session's key.
        with suppress(ValueError):
            if shlex.split(value):
                return value
        raise Invalid("VOID_VAULT_COMMAND should be a command such as `pass show`, with its quotes closed.")

    @field_validator("access_team")
    @classmethod
    def _normalise_access_team(cls, value: str | None) -> str | None:
        team = (value or "").strip().lower().rstrip("/")
        if not team or re.fullmatch(r"http://127\.0\.0\.1:\d+", team):
            return team or None
        if not (name := re.fullmatch(r"(?:https://)?([a-z0-9-]+)(?:\.cloudflareaccess\.com)?", team)):
            raise ValueError("should be the team's name, or https://NAME.cloudflareaccess.com")
        return f"https://{name[1]}.cloudflareaccess.com"

    @model_validator(mode="after")
    def _require_all_access_settings(self) -> Self:
        given = {"TEAM": self.access_team, "AUD": self.access_aud, "EMAILS": self.access_emails}
        if any(given.values()) and (missing := [f"VOID_ACCESS_{name}" for name in given if not given[name]]):
            raise Invalid(f"Cloudflare Access also needs {' and '.join(missing)}.")
        return self

    @field_validator("openai_url", "openai_embed_url")
    @classmethod
    def _normalise_server_url(cls, value: str | None, info: ValidationInfo) -> str | None:
        try:
            return value and normalise_server_url(value)
        except ValueError as error:
            # Pydantic's own message would repeat the value, and with it any login.
            raise Invalid(f"VOID_{str(info.field_name).upper()} {error}.") from None

    @model_validator(mode="after")
    def _require_address_for_key(self) -> Self:
        # Otherwise the key would go to whichever address is entered in the browser.
        for server in ("openai", "openai_embed"):
            if getattr(self, f"{server}_api_key") and not getattr(self, f"{server}_url"):
                raise Invalid(f"VOID_{server.upper()}_API_KEY also needs VOID_{server.upper()}_URL.")
        return self

    @field_validator("data", "cache")
    @classmethod
    def _make_absolute(cls, value: Path) -> Path:
        return value.expanduser().absolute()


@cache
def settings() -> Settings:
    try:
        return Settings(_env_file=data_folder() / ".env")
    except ValidationError as error:
        causes = (
            f"VOID_{str(e['loc'][0]).upper()} is {e['input']!r}: {describe_error(e)}" for e in error.errors()
        )
        raise Invalid("; ".join(causes)) from None
