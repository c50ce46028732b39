"""Headless Chromium, to open framelab's pages in. The tests use it too."""
import base64
import json
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

Message = dict[str, Any]


class Browser:
    def __init__(self) -> None:
        self.profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        words = ["chromium", "--headless", "--remote-debugging-pipe", "--disable-background-networking",
                 "--disable-gpu", f"--user-data-dir={self.profile.name}", *(["--no-sandbox"] * (os.getuid() == 0))]
        self.process = subprocess.Popen(
            ["timeout", "600", "sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", *words],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        self.events: list[Message] = []
        self.unread = b""
        self.count = 0
        self.session = ""
        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        self.session = self.call("Target.attachToTarget", targetId=target, flatten=True)["sessionId"]
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")

    def receive(self) -> Message:
        assert self.process.stdout
        while b"\0" not in self.unread:
            more = self.process.stdout.read(1 << 20)
            assert more, "Chromium has gone"
            self.unread += more
        text, self.unread = self.unread.split(b"\0", 1)
        message: Message = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message

    def call(self, method: str, **params: object) -> Any:
        assert self.process.stdin
        self.count += 1
        message = {"id": self.count, "method": method, "params": params}
        self.process.stdin.write(json.dumps(message | ({"sessionId": self.session} if self.session else {})).encode()
                                 + b"\0")
        while (answer := self.receive()).get("id") != self.count:
            pass
        assert "result" in answer, answer
        return answer["result"]

    def evaluate(self, expression: str) -> Any:
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def seen(self, method: str) -> list[Message]:
        return [event["params"] for event in self.events if event["method"] == method]

    def open(self, path: Path, width: int = 1120, scheme: str = "light") -> float:
        """Returns the seconds until the whole page had been drawn."""
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=900, deviceScaleFactor=1, mobile=False)
        self.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])
        self.events.clear()
        self.call("Page.navigate", url=path.resolve().as_uri())
        while not self.seen("Page.loadEventFired"):
            self.receive()
        return float(self.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame("
                                   "() => done(performance.now()))))")) / 1000

    def screenshot(self, path: Path, top: int, height: int) -> None:
        clip = {"x": 0, "y": top, "width": self.evaluate("innerWidth"), "height": height, "scale": 1}
        path.write_bytes(base64.b64decode(
            self.call("Page.captureScreenshot", clip=clip, captureBeyondViewport=True)["data"]))

    def close(self) -> None:
        self.process.communicate(timeout=60)
        self.profile.cleanup()
