"""The status page, in headless Chromium."""

import os
import shutil
from contextlib import ExitStack

import pytest
from kazoo.security import make_digest_acl
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys

import covey
from harness import wait_for
from harness.deployment import kazoo_client
from harness.web import WebEnsemble

pytestmark = pytest.mark.skipif(not shutil.which("chromedriver"), reason="needs chromedriver")

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--window-size=1280,900",
]

HOSTILE_NAME = "<img src=x onerror=document.title='taken'> & \"100%\" #?+é"
HOSTILE_DATA = "</pre><script>document.title='taken'</script><b>bold</b>"


class Page:
    def __init__(self, driver):
        self.driver = driver

    def open(self, address, fragment=""):
        self.driver.get(f"http://{address}/{fragment}")

    def texts(self, selector):
        """Reads the texts in one step, because the page redraws itself each second."""
        script = "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)"
        return self.driver.execute_script(script, selector)

    def expect(self, selector, texts):
        try:
            wait_for(lambda: self.texts(selector) == texts, timeout=15, every=0.05)
        except TimeoutError:
            assert self.texts(selector) == texts

    def click(self, selector):
        self.driver.find_element(By.CSS_SELECTOR, selector).click()

    def go_to(self, path):
        self.driver.find_element(By.ID, "path").send_keys(path, Keys.ENTER)


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    with WebEnsemble(tmp_path_factory.mktemp("ensemble")) as running:
        yield running


@pytest.fixture(scope="module")
def driver():
    options = webdriver.ChromeOptions()
    for flag in FLAGS + (["--no-sandbox"] if os.geteuid() == 0 else []):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    # Selenium downloads nothing when it is given the driver's path.
    service = webdriver.ChromeService(shutil.which("chromedriver"))
    with webdriver.Chrome(options, service) as running:
        yield running


@pytest.fixture
def page(driver):
    """After the test, no script may have failed or broken the content security policy."""
    yield Page(driver)
    driver.get("about:blank")
    assert [entry for entry in driver.get_log("browser") if entry["source"] != "network"] == []


@pytest.fixture
def client(servers):
    with covey.connect(servers.address) as connected:
        yield connected


@pytest.fixture
def kazoo(servers):
    with kazoo_client(servers.address) as connected:
        yield connected


def test_html_in_names_and_data_stays_text(servers, page, client, kazoo):
    path = client.create(f"/odd/{HOSTILE_NAME}", HOSTILE_DATA.encode() * 50, parents=True)
    kazoo.Lock("/odd-lock", HOSTILE_DATA).acquire()
    with client.registry.register(HOSTILE_NAME, address="<b>", port=1):
        page.open(servers.http(servers.leader()))
        page.expect("#locks .holding bdi", [HOSTILE_DATA])
        page.expect("#services bdi", [HOSTILE_NAME, "<b>:1"])
        page.expect("#largest li:first-child a", [path])
        assert page.texts("main :is(img, script), main :is(td + td, li) b") == []

    page.click("#largest li:first-child a")
    page.expect("#node pre", [HOSTILE_DATA * 50])
    page.expect("#crumbs a", ["/", "odd", HOSTILE_NAME])
    page.click("#crumbs a:nth-of-type(2)")
    page.expect(".listing a", [HOSTILE_NAME])
    assert page.texts("main :is(img, script)") == []
    assert page.driver.title.endswith("Covey")

    loaded = "return performance.getEntriesByType('resource').map(e => new URL(e.name).host)"
    assert set(page.driver.execute_script(loaded)) == {servers.http(servers.leader())}


def test_the_tree_comes_in_pages_and_through_acls(servers, page, client, kazoo):
    names = [f"{number:03}" for number in range(230)]
    client.create("/many", b"\x00\xffA")
    with client.transaction() as writes:
        for name in reversed(names):
            writes.create(f"/many/{name}")
    kazoo.create("/private", b"secret", acl=[make_digest_acl("ann", "password", all=True)])

    page.open(servers.http(servers.leader()), "#/many")
    page.expect(".listing a", names[:100])
    assert page.texts("#node pre")[0].split() == ["0000", "00", "ff", "41", "..A"]
    for button, shown in [
        ("last", names[100:200]),
        ("last", names[200:]),
        ("first", names[100:200]),
    ]:
        page.click(f".pager button:{button}-child")
        page.expect(".listing a", shown)

    page.go_to("/private")
    page.expect("#node", ["This node's ACL does not let an anonymous client read it."])
    page.go_to("/")
    page.expect(".listing tr:has(.warn) a", ["private"])


def test_it_shows_who_holds_a_lock_and_who_waits(servers, page, client, kazoo):
    page.open(servers.http(servers.leader()))
    with ExitStack() as cleanup:
        term = cleanup.enter_context(client.election("/jobs/mail", name="first").lead())
        for number, name in enumerate(["second", "third"]):
            kazoo.create(
                f"/jobs/mail/{number}__lock__", name.encode(), ephemeral=True, sequence=True
            )
        page.expect("#locks .place", ["/jobs/mailelection"])
        page.expect("#locks .holding bdi", ["first"])
        page.expect("#locks .waiting bdi", ["second", "third"])
        term.release()
        page.expect("#locks .holding bdi", ["second"])


def test_it_follows_a_change_of_leader_and_the_loss_of_the_quorum(servers, page):
    old = servers.leader()
    watched, other = servers.followers()
    page.open(servers.http(watched))
    leader_row, lost_rows = "#members tr:has(.strong) b", "#members tr:has(.bad) b"
    page.expect(leader_row, [str(servers.id_of(old))])
    page.expect("#quorum", ["3 of 3 voters"])

    def has_drawn_writes():
        direct.create("/load-", sequential=True)
        return page.texts("#rate figcaption .writes b") not in ([], ["0"])

    with covey.connect(watched.address) as direct:
        wait_for(has_drawn_writes, every=0.05)
    assert page.texts("#latency .writes .line")

    old.kill()
    page.expect(leader_row, [str(servers.id_of(servers.leader()))])
    page.expect(lost_rows, [str(servers.id_of(old))])
    page.expect("#quorum", ["2 of 3 voters, none to spare"])

    other.kill()
    page.expect("#banner", ["This server has no leader, and is not serving clients."])
    watched.kill()
    page.expect("#banner", ["This server is not answering."])
    servers.start()
    page.expect("#banner[hidden]", [""])
