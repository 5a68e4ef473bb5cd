"""Makes docs/images/console.png. From the top of the checkout: python -m scripts.console_image"""

from pathlib import Path
from tempfile import TemporaryDirectory

from memdesk import Memory, Settings
from memdesk.server import create_app
from tests.support.browser import chromium
from tests.support.servers import Server
from tests.support.serving import served

FACTS = [
    ("Mara's sister Ines lives in Porto.", "family"),
    ("Mara prefers a window seat on long flights.", "travel"),
    ("Mara prefers the window seat on long flights.", "travel"),
    ("小林每周三用Python写周报。", "work"),
    ("小林每周三用 Python 写周报", "work"),
    ("The staging database is rebuilt every Monday.", "work"),
    ("Mara is allergic to peanuts.", "health"),
    ("Mara is allergic to peanuts.", "health"),
    ("Mara is not allergic to almonds.", "health"),
    ("Mara keeps bees.", "hobby"),
    ("Mara keeps  bees", "hobby"),
    ("Mara keeps bees. She sells the honey.", "hobby"),
    ("小林对花生过敏。", "health"),
    ("Invoices go to Omar in finance.", "work"),
]

with TemporaryDirectory() as folder, Server(Path(folder, "store")) as store:
    settings = Settings(
        url=store.url, home=folder, token="example", embedder="none", judge="none", gate_budget_ms=5000
    )
    with Memory(settings=settings) as memory, served(create_app(memory)) as address, chromium() as browser:
        memory.ingest_many([{"text": text, "tags": [tag]} for text, tag in FACTS], "mara")
        memory.review("mara")
        page = browser.new_page(viewport={"width": 1280, "height": 760})
        page.goto(f"{address}/#/memories")
        page.get_by_label("Token").fill("example")
        page.keyboard.press("Enter")
        page.get_by_role("link", name="She sells the honey").click()
        page.wait_for_selector(".group")
        page.screenshot(path="docs/images/console.png", animations="disabled")
