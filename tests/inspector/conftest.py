"""One stored world, one `socialrec serve` and one headless Chromium for all the tests of a module."""

import math
import os
import secrets
import shutil
import subprocess
from decimal import Decimal
from types import SimpleNamespace

import pytest
import trio
from playwright.sync_api import sync_playwright

from socialrec.sandbox.control import Sandbox
from socialrec.sandbox.settings import sandboxed
from socialrec.settings import Policy, Settings
from tests.inspector.scene import API_TOKEN, DAILY_CAP, record_scene
from tests.support.world import World, command_line

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
QUIET += ["--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
VIEWS = {
    f"{name}, {scheme}": (width, scheme)
    for name, width in (("desktop", 1280), ("phone", 320))
    for scheme in ("light", "dark")
}


@pytest.fixture(scope="module")
def site(mongo, mongo_uri, sandbox_url):
    if not CHROMIUM:
        pytest.skip("there is no chromium on PATH")
    base = Settings(mongo_uri=mongo_uri, rate_scale=math.inf, policy=Policy(daily_budget=None))
    settings = sandboxed(base, gateway=sandbox_url, database=f"test_{secrets.token_hex(6)}")
    world = World(settings, Sandbox(sandbox_url), mongo[settings.database])
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("SOCIALREC_")]:
            patch.delenv(name)
        environment = world.environment(
            api_token=API_TOKEN, daily_budget=Decimal(DAILY_CAP), timer_seconds=3600, config=os.devnull
        )
    command = command_line("serve", "--port", 0)
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().split()[-1]
            scene = trio.run(record_scene, world)  # After the timer's first round, which would finish what is pending.
            with sync_playwright() as playwright:
                browser = playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)
                yield SimpleNamespace(url=url, browser=browser, world=world, **scene)
        finally:
            server.terminate()
    mongo.drop_database(settings.database)


def opened(site, view, **options):
    """No page may raise a dialog or an error, break its own policy, or ask anything of another origin."""
    width, scheme = VIEWS[view]
    page = site.browser.new_page(
        base_url=site.url, viewport={"width": width, "height": 800}, color_scheme=scheme, **options
    )
    page.set_default_timeout(20_000)
    troubles = []
    page.on("request", lambda request: request.url.startswith(site.url) or troubles.append(request.url))
    page.on("dialog", lambda dialog: troubles.append(dialog.message))
    page.on("pageerror", troubles.append)
    page.on("console", lambda said: "Content Security" in said.text and troubles.append(said.text))
    page.scheme = scheme
    yield page
    page.close()
    assert troubles == []


@pytest.fixture(params=VIEWS)
def page(site, request):
    yield from opened(site, request.param)


@pytest.fixture
def scriptless(site):
    yield from opened(site, "desktop, light", java_script_enabled=False)
