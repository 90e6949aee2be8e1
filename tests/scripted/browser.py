"""Drives headless Chromium through its debugging pipe."""

import base64
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any


class Browser:
    def __init__(self) -> None:
        self.profile = tempfile.mkdtemp(prefix="kernfit-browser")
        commands, to_browser = os.pipe()
        from_browser, answers = os.pipe()
        # Chromium's sandbox refuses root, as which containers run. No name resolves, so the page is offline.
        flags = [
            "--headless",
            "--no-sandbox",
            "--disable-gpu",
            "--hide-scrollbars",
            "--remote-debugging-pipe",
        ]
        flags += ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
        self.process = subprocess.Popen(
            ["bash", "-c", f'exec chromium "$@" 3<&{commands} 4>&{answers}', "-", *flags]
            + [f"--user-data-dir={self.profile}"],
            pass_fds=(commands, answers),
            stderr=subprocess.DEVNULL,
        )
        os.close(commands)
        os.close(answers)
        self.to_browser, self.from_browser = to_browser, from_browser
        self.unread = b""
        self.events: list[dict[str, Any]] = []
        self.session: dict[str, str] = {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", targetId=target["targetId"], flatten=True)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")

    def close(self) -> None:
        self.session = {}
        self.call("Browser.close")
        self.process.wait()
        os.close(self.to_browser)
        os.close(self.from_browser)
        shutil.rmtree(self.profile, ignore_errors=True)

    def receive(self) -> Any:
        while b"\0" not in self.unread:
            more = os.read(self.from_browser, 1 << 20)
            if not more:
                raise RuntimeError("Chromium ended; `make test` installs it")
            self.unread += more
        message, self.unread = self.unread.split(b"\0", 1)
        return json.loads(message)

    def call(self, method: str, **parameters: Any) -> Any:
        request = {"id": 1, "method": method, "params": parameters, **self.session}
        os.write(self.to_browser, json.dumps(request).encode() + b"\0")
        while "id" not in (message := self.receive()):
            self.events.append(message)
        if "error" in message:
            raise RuntimeError(f"{method}: {message['error']}")
        return message["result"]

    def open(self, page: Path, scheme: str = "light", width: int = 1280, height: int = 900) -> None:
        self.call(
            "Emulation.setDeviceMetricsOverride",
            width=width,
            height=height,
            deviceScaleFactor=1,
            mobile=False,
        )
        self.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])
        self.events.clear()
        self.call("Page.navigate", url=page.resolve().as_uri())
        while not any(event["method"] == "Page.loadEventFired" for event in self.events):
            self.events.append(self.receive())

    def value(self, expression: str) -> Any:
        answer = self.call(
            "Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True, replMode=True
        )
        if "exceptionDetails" in answer:
            raise RuntimeError(f"{expression}: {answer['exceptionDetails']}")
        return answer["result"].get("value")

    def texts(self, selector: str) -> Any:
        return self.value(f"[...document.querySelectorAll({json.dumps(selector)})].map(n => n.textContent)")

    def settle(self) -> None:
        """Waits until what has changed is drawn."""
        self.value("await new Promise(done => requestAnimationFrame(() => setTimeout(done)))")

    def point_at(self, selector: str, text: str = "", share: float = 0.5) -> dict[str, float]:
        """Moves the mouse over the first match that holds `text`, `share` of the way across it."""
        place: dict[str, float] = self.value(f"""{{
          const node = [...document.querySelectorAll({json.dumps(selector)})]
            .find(n => n.textContent.includes({json.dumps(text)}));
          node.scrollIntoView({{block: "nearest"}});
          const box = node.getBoundingClientRect();
          ({{x: box.left + box.width * {share}, y: box.top + box.height / 2}})
        }}""")
        self.call("Input.dispatchMouseEvent", type="mouseMoved", **place)
        return place

    def click(self, selector: str, text: str = "") -> None:
        place = self.point_at(selector, text)
        for action in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=action, button="left", clickCount=1, **place)
        self.settle()

    def filter(self, text: str) -> None:
        self.value("document.querySelector('input').focus(); document.querySelector('input').select()")
        self.call("Input.insertText", text=text)
        self.settle()

    def problems(self) -> list[dict[str, Any]]:
        """Errors, dialogs, and requests for anything but the page."""
        self.settle()
        requests = [event for event in self.events if event["method"] == "Network.requestWillBeSent"]
        bad = ("Runtime.exceptionThrown", "Log.entryAdded", "Page.javascriptDialogOpening")
        return requests[1:] + [event for event in self.events if event["method"] in bad]

    def screenshot(self, path: Path) -> None:
        picture = self.call("Page.captureScreenshot", captureBeyondViewport=True)
        path.write_bytes(base64.b64decode(picture["data"]))
