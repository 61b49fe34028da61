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
    """Every setting. docs/configuration.md explains them."""

    model_config = SettingsConfigDict(
        env_prefix=PREFIX,
        env_file=".env",
        env_file_encoding="utf-8-sig",
        env_ignore_empty=True,
        extra="ignore",
    )

    data_dir: Path = Field(default_factory=lambda: user_data_path("triagebox", appauthor=False))
    database_url: SecretStr | None = None
    webhook_secret: SecretStr | None = None
    api_token: SecretStr | None = None
    base_url: str | None = None
    secret_key: SecretStr | None = None
    github_app_id: str | None = None
    github_private_key: SecretStr | None = None
    github_client_id: str | None = None
    github_client_secret: SecretStr | None = None
    github_token: SecretStr | None = None
    github_api_url: str = "https://api.github.com"
    github_web_url: str = "https://github.com"
    jira_url: str | None = None
    jira_user: str | None = None
    jira_token: SecretStr | None = None
    archive_url: str = "https://lists.apache.org"
    imap_url: SecretStr | None = None
    smtp_url: SecretStr | None = None
    mail_from: str | None = None
    slack_webhook_url: SecretStr | None = None
    embeddings: str = "auto"
    log_format: Literal["text", "json"] = "text"
    delivery_retention_days: int = Field(14, ge=0, le=36_500)
    trace_retention_days: int = Field(90, ge=0, le=36_500)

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
