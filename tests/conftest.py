import os

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def _private_folders(tmp_path_factory):
    """Models stay in the user's cache, so that they are fetched once. Settings and indexes are the tests' own."""
    os.environ["MOORLINE_INDEX_DIR"] = str(tmp_path_factory.mktemp("indexes"))
    os.environ["XDG_CONFIG_HOME"] = str(tmp_path_factory.mktemp("config"))
    os.environ.pop("VIRTUAL_ENV", None)


@pytest.fixture
def root(tmp_path):
    (folder := tmp_path.resolve() / "work").mkdir()
    return folder


@pytest.fixture(scope="session")
def model_file():
    from moorline_server.models.download import acquire

    return acquire("smollm2-135m", lambda *_: None).path


@pytest.fixture(params=["qwen", "smollm2"])
def family(request):
    """Of the tokenizer. `support.vocabularies` has both."""
    return request.param
