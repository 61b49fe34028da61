import stat

import pytest

from app.auth import credentials, encryption
from app.auth.credentials import AppCredentials
from app.events import Repo
from app.store import stored_settings
from app.store.repositories import RepositoryIndex
from tests import examples
from tests.harness import Box

EXAMPLE = AppCredentials(
    "1", "example-private-key", "example-hook-secret", "Iv1.example", "example-client-secret"
)


def test_credentials_are_stored_encrypted_and_need_their_key(new_database):
    url = new_database()
    with Box(url, secret_key="example-key") as box:
        credentials.save(box.context, EXAMPLE)
        with box.store.read() as connection:
            assert "example-" not in stored_settings.get(connection, "github_app")
    with Box(url, secret_key="example-key") as box:
        assert credentials.app_credentials(box.context) == EXAMPLE
    with Box(url, secret_key="another") as box:
        assert credentials.app_credentials(box.context) is None
        assert "another key" in credentials.storage_problem(box.context)
    assert "example-private-key" not in repr(EXAMPLE)


def test_without_the_setting_sqlite_gets_a_private_key_file_and_postgresql_refuses(box):
    if not box.store.is_sqlite:
        with pytest.raises(encryption.EncryptionError, match="TRIAGEBOX_SECRET_KEY"):
            credentials.save(box.context, EXAMPLE)
        return
    credentials.save(box.context, EXAMPLE)
    key = box.context.settings.data_dir / encryption.KEY_FILE
    assert stat.S_IMODE(key.stat().st_mode) == 0o600
    key.unlink()
    with Box(box.url) as later:
        assert "secret.key" in credentials.storage_problem(later.context)
    assert not key.exists()


def test_settings_come_before_the_store_and_either_secret_signs(quick_box):
    credentials.save(quick_box.context, EXAMPLE)
    with Box(quick_box.url, github_app_id="2", github_private_key="other", webhook_secret="given") as box:
        assert credentials.app_credentials(box.context).app_id == "2"
        assert credentials.webhook_secrets(box.context) == ["given", EXAMPLE.webhook_secret]


def test_the_token_serves_only_its_own_hosts_repositories(quick_box):
    quick_box.take(
        examples.opened(1), examples.opened(1, repo=Repo("example-org/gadgets", "git.example.org"))
    )
    with quick_box.store.read() as connection:
        here, elsewhere = (
            RepositoryIndex(connection).find(f"example-org/{name}") for name in ("widgets", "gadgets")
        )
    assert credentials.client_for(quick_box.context, here) is None
    with Box(quick_box.url, github_token="example") as box:
        assert not credentials.client_for(box.context, here).may_write
        assert credentials.client_for(box.context, elsewhere) is None
