"""When a default that is missing is fetched, or tried again."""

import time
from types import SimpleNamespace

import pytest
from filelock import FileLock

from moorline_indexer import hub
from moorline_indexer.errors import MoorlineError
from moorline_server.models import download
from moorline_server.models.presets import DEFAULTS
from moorline_server.models.stand_in import StandIn

DEFAULT, SMALL = DEFAULTS["completion"]


@pytest.fixture
def site(tmp_path, monkeypatch):
    """The stand-in is on disk. The hub answers with `status`, and `minutes` have passed."""
    site = SimpleNamespace(status=200, minutes=0, tries=0)

    def fetch_file(_repository, _name, target, _on_progress):
        site.tries += 1
        if site.status != 200:
            error = OSError("no")
            error.response = SimpleNamespace(status_code=site.status)
            raise error
        target.write_bytes(b"GGUF")

    monkeypatch.setattr(hub, "models_home", lambda: tmp_path)
    monkeypatch.setattr(hub, "_download", fetch_file)
    monkeypatch.setattr(hub, "_RETRY_SECONDS", ())
    monkeypatch.setattr(download, "time", SimpleNamespace(time=lambda: time.time() + 60 * site.minutes))
    SMALL.path.parent.mkdir()
    SMALL.path.write_bytes(b"GGUF")
    return site


def acquire():
    return download.acquire("", lambda *_: None)


@pytest.mark.parametrize(("status", "minutes"), [(503, 3), (429, 3), (0, 3), (403, 24 * 60 + 1)])
def test_the_default_is_tried_again(site, status, minutes):
    site.status = status
    assert [acquire().name, acquire().name, site.tries] == [SMALL.name, SMALL.name, 1]
    assert time.time() + 30 * minutes < acquire().retry_at < time.time() + 60 * minutes
    site.status, site.minutes = 200, minutes
    assert (acquire().name, acquire().retry_at, StandIn("completion").in_use) == (DEFAULT.name, None, DEFAULT)


def test_the_user_is_told_once_however_often_it_fails(site):
    site.status, site.minutes = 503, 10
    assert [StandIn("completion").is_news(acquire().notice) for _ in range(3)] == [True, False, False]
    assert site.tries == 3


def test_a_wait_for_another_window_can_be_cancelled(site):
    def cancel(text, _done, _size):
        raise MoorlineError(text)

    with FileLock(DEFAULT.path.with_name("fetch.lock")), pytest.raises(MoorlineError, match="another window"):
        download.acquire(DEFAULT.name, cancel)
    assert (site.tries, acquire().name) == (0, DEFAULT.name)
