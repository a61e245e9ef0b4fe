import os
import shutil
import signal

import pytest
from hypothesis import HealthCheck, settings

_COMMON = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", max_examples=60, derandomize=True, **_COMMON)
settings.register_profile("long", max_examples=3000, **_COMMON)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))

# A background job inherits these as ignored, and tests that send them would then wait for ever.
signal.signal(signal.SIGINT, signal.default_int_handler)
if hasattr(signal, "SIGHUP"):
    signal.signal(signal.SIGHUP, signal.SIG_DFL)

_CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
_NO_CHROMIUM = "there is no chromium on PATH"


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail a test that is skipped or lacks a browser")


@pytest.fixture(scope="session")
def chromium_path():
    assert _CHROMIUM, _NO_CHROMIUM
    return _CHROMIUM


def _goes_without_a_browser(config):
    return _CHROMIUM is None and not config.getoption("--no-skips")


def pytest_collection_modifyitems(config, items):
    if _goes_without_a_browser(config):
        config.hook.pytest_deselected(items=[item for item in items if "chromium_path" in item.fixturenames])
        items[:] = [item for item in items if "chromium_path" not in item.fixturenames]


def pytest_terminal_summary(terminalreporter, config):
    if _goes_without_a_browser(config):
        terminalreporter.write_line(f"The web page was NOT tested in a browser: {_NO_CHROMIUM}.", yellow=True)


def _refuse_a_skip(report, config):
    if report.skipped and not hasattr(report, "wasxfail") and config.getoption("--no-skips"):
        report.outcome, report.longrepr = "failed", f"{report.longrepr[-1]}, which --no-skips does not allow"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(item):
    return _refuse_a_skip((yield), item.config)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return _refuse_a_skip((yield), collector.config)
