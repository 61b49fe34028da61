"""Settings, from the environment and `.env`. Each secret can also be given as `..._FILE`."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal
from urllib.parse import unquote, urlsplit

from dotenv import dotenv_values
from platformdirs import user_data_path
from pydantic import Field, SecretStr, ValidationError, field_validator, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from app.redaction import redact

PREFIX = "TRIAGEBOX_"


class BadSettings(Exception):
    """A setting cannot be used. The message names it."""


def site_address(given: str) -> str:
    """The address of a site, which may have a path, without a slash at the end. Raises `ValueError`."""
    with suppress(ValueError):
        parts = urlsplit(url := given.strip().rstrip("/"))
        is_plain = re.fullmatch(r"(?i)https?://[^\s?#\\]{1,500}", url) and url.isprintable()
        has_plain_path = {"", ".", ".."}.isdisjoint(unquote(parts.path).split("/")[1:])
        if is_plain and has_plain_path and parts.hostname and parts.port != 0:
            return parts.geturl()
    raise ValueError("give an address such as https://triage.example.org or https://example.org/triage")


class Settings(BaseSettings):
    """Every setting. The manual's reference is made from these docstrings."""

    model_config = SettingsConfigDict(
        env_prefix=PREFIX,
        env_file=".env",
        env_file_encoding="utf-8-sig",
        env_ignore_empty=True,
        extra="ignore",
    )

    data_dir: Path = Field(default_factory=lambda: user_data_path("triagebox", appauthor=False))
    """Holds the SQLite files. By default the user's data folder."""
    database_url: SecretStr | None = None
    """`postgresql://user:password@host/name` or `sqlite:///path`, created and migrated on first use. By
    default SQLite in the data folder."""
    webhook_secret: SecretStr | None = None
    """Verifies webhooks. Without it or a stored App's, deliveries are refused."""
    api_token: SecretStr | None = None
    """The operator's token for the API and the dashboard. By default one is made, and kept in the store."""
    base_url: str | None = None
    """Where people and GitHub reach the server; it may have a path. By default the address given at
    `/setup`."""
    secret_key: SecretStr | None = None
    """Encrypts stored credentials. On SQLite, by default the file `secret.key` in the data folder."""
    github_app_id: str | None = None
    """With the key, an App made by hand. It is used before one that `/setup` has stored."""
    github_private_key: SecretStr | None = None
    """The App's key, in PEM."""
    github_client_id: str | None = None
    """With the client secret, signing in with GitHub through an App made by hand."""
    github_client_secret: SecretStr | None = None
    """That App's client secret."""
    github_token: SecretStr | None = None
    """A plain token. It only reads, unless it is a workflow's own."""
    github_api_url: str = "https://api.github.com"
    """`https://HOST/api/v3` for Enterprise Server, or `https://api.SUB.ghe.com`. One store talks to one
    GitHub. For a private authority, point `REQUESTS_CA_BUNDLE` and `SSL_CERT_FILE` at its bundle."""
    github_web_url: str = "https://github.com"
    """`https://HOST` or `https://SUB.ghe.com` likewise."""
    jira_url: str | None = None
    """The Jira to read, such as `https://issues.apache.org/jira`."""
    jira_user: str | None = None
    """On Cloud, the mail address of the token's account."""
    jira_token: SecretStr | None = None
    """A personal access token, or Cloud's API token. Used only where `jira --with-token` allows it."""
    archive_url: str = "https://lists.apache.org"
    """The Pony Mail archive of mailing lists."""
    imap_url: SecretStr | None = None
    """A mailbox to poll, as `imaps://user:password@host/folder`, or `imap://` for STARTTLS. Escaping and
    `?ca=` are as for SMTP. OAuth is not supported."""
    smtp_url: SecretStr | None = None
    """The server that sends the digest: `smtp://user:password@host` for STARTTLS on port 587, or `smtps://`
    for TLS on 465. Write `/`, `?`, `#` and `%` as `%2F`, `%3F`, `%23` and `%25`. `?ca=FILE` trusts another
    authority, and `?tls=off` is for a relay on your own network."""
    mail_from: str | None = None
    """The digest's sender, such as `Triagebox <triage@example.org>`."""
    slack_webhook_url: SecretStr | None = None
    """An incoming webhook of Slack. One installation has one."""
    embeddings: str = "auto"
    """`auto` downloads the duplicate ranker's model, `Xenova/all-MiniLM-L6-v2` of 23 MB, from Hugging Face
    once. Or a folder with its `tokenizer.json` and `onnx/model_quantized.onnx`, or `off`."""
    cores: int | None = Field(None, ge=1, le=256)
    """How many processes a command such as `import` or `rebuild` may share a large backlog among. Each takes
    about 250 MB. By default one for each core, up to 8."""
    log_format: Literal["text", "json"] = "text"
    """`json` gives one object a line."""
    delivery_retention_days: int = Field(14, ge=0, le=36_500)
    """How long a processed webhook's raw body is kept."""
    trace_retention_days: int = Field(90, ge=0, le=36_500)
    """How long a stack trace from CI is kept. With 0, none is stored."""

    @field_validator("base_url")
    @classmethod
    def _check_address(cls, given: str | None) -> str | None:
        return site_address(given) if given else None

    @field_validator("jira_url")
    @classmethod
    def _check_jira(cls, given: str | None) -> str | None:
        """Pages, mail and comments link to it, so it holds no credential and no markup."""
        if given and not re.fullmatch(
            r"https?://[\w.-]+(?::\d+)?(?:/[\w.~-]+)*", given := given.strip().rstrip("/"), re.A
        ):
            raise ValueError(
                "give an address such as https://issues.apache.org/jira, with no user or password"
            )
        return given

    @field_validator("slack_webhook_url")
    @classmethod
    def _check_webhook(cls, given: SecretStr | None) -> SecretStr | None:
        """The address is a credential, so it travels in the clear only within this machine."""
        url = given.get_secret_value().strip() if given else ""
        if url and not re.fullmatch(
            r"(?:https://[\w.-]+|http://(?:127\.0\.0\.1|localhost))(?::\d{1,5})?/[!-~]*", url, re.A
        ):
            raise ValueError("give the https address of an incoming webhook")
        return SecretStr(url) if url else None

    @model_validator(mode="before")
    @classmethod
    def _read_secret_files(cls, values: dict[str, Any]) -> dict[str, Any]:
        environment = {**dotenv_values(".env", encoding="utf-8-sig"), **os.environ}
        for name, field in cls.model_fields.items():
            variable = f"{PREFIX}{name.upper()}_FILE"
            if (
                field.annotation == SecretStr | None
                and name not in values
                and (path := environment.get(variable))
            ):
                try:
                    values[name] = Path(path).read_text(encoding="utf-8-sig").strip() or None
                except (OSError, UnicodeError) as error:
                    # The secret itself is easily given in place of its file.
                    cause = getattr(error, "strerror", error)
                    raise BadSettings(f"{variable}: cannot read {redact(path)}: {cause}") from None
        return values


def load(**overrides: Any) -> Settings:
    """The settings in force. Raises `BadSettings`."""
    try:
        return Settings(**overrides)
    except ValidationError as error:
        first = error.errors()[0]
        words = first["msg"].removeprefix("Value error, ")
        raise BadSettings(f"{PREFIX}{str(first['loc'][0]).upper()}: {words}") from None
    except UnicodeError:
        raise BadSettings(".env is not UTF-8 text") from None
