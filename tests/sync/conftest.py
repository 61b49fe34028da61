from tests.fake_github.fixtures import github, hub, quick_hub, reader  # noqa: F401
