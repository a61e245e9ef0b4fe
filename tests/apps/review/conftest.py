import pytest

from apps.grade.scripted import A, B, sheet
from apps.web.conftest import browser, chromium

__all__ = ["browser", "chromium"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sheet(A, B)
