from tests.bot.conftest import shadow  # noqa: F401
from tests.digest.conftest import office  # noqa: F401
from tests.fake_github.fixtures import github, hub, quick_hub  # noqa: F401
