"""Chromium or Chrome from PATH, or the program that CHROMIUM or FIREFOX names."""

import os
import re
import shutil

import pytest

playwright = pytest.importorskip("playwright.sync_api")
playwright.expect.set_options(timeout=60_000)

# The pages are at an address, so a browser that can look no name up reaches only them.
CHROMIUM_OFFLINE = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
FIREFOX_OFFLINE = {
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "dom.push.connection.enabled": False,
}


@pytest.fixture(scope="package")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="package")
def browser(downloads):
    found = map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))
    chromium = os.environ.get("CHROMIUM") or next(filter(None, found), None)
    if not ((firefox := os.environ.get("FIREFOX")) or chromium):
        pytest.skip("no Chromium or Chrome on PATH; install one, or name it in CHROMIUM")
    with playwright.sync_playwright() as driver:
        if firefox:  # This channel drives a stock Firefox, by WebDriver BiDi.
            yield driver.firefox.launch(
                channel="moz-firefox",
                executable_path=firefox,
                firefox_user_prefs=FIREFOX_OFFLINE,
                downloads_path=downloads,
            )
        else:
            flags = ["--disable-gpu", *CHROMIUM_OFFLINE]
            yield driver.chromium.launch(
                executable_path=chromium, args=flags, downloads_path=downloads
            )


@pytest.fixture
def page(browser, downloads, agency):
    """On the agency's server. It fails the test on a script error, or a request to another host."""
    faults, home = [], re.compile(r"(blob:)?http://127\.0\.0\.1:|data:")
    with browser.new_context(base_url=str(agency.base_url), locale="en-GB") as context:
        context.set_default_timeout(60_000)
        page = context.new_page()
        page.downloads = downloads
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: home.match(request.url) or faults.append(request.url))
        yield page
    assert not faults
