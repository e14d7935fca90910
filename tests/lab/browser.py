"""Drives headless Chromium over its DevTools pipe, so that keys and clicks are real ones."""

import fcntl
import json
import os
import subprocess

KEY_CODES = {"Tab": 9, "Enter": 13, "ArrowDown": 40, "c": 67}
CONTROL = 2


class Browser:
    def __init__(self, folder):
        their_input, self.requests = os.pipe()
        self.replies, their_output = os.pipe()

        def connect():  # Chromium reads descriptor 3 and writes 4.
            ends = [fcntl.fcntl(end, fcntl.F_DUPFD, 10) for end in (their_input, their_output)]
            for number, end in enumerate(ends, 3):
                os.dup2(end, number)

        self.process = subprocess.Popen(
            ["chromium", "--headless", "--remote-debugging-pipe", f"--user-data-dir={folder}/user",
             *["--no-sandbox"] * (os.geteuid() == 0), "--disable-gpu", "--no-first-run",
             "--disable-background-networking", "--disable-component-update", "--disable-sync",
             "--host-resolver-rules=MAP * ~NOTFOUND", "--window-size=1400,900"],
            preexec_fn=connect, close_fds=False, stderr=subprocess.DEVNULL,
            env=os.environ | {"HOME": str(folder), "TMPDIR": "/tmp"})
        os.close(their_input)
        os.close(their_output)
        self.unread = b""
        self.events = []
        self.session = None
        self.downloads = folder / "downloads"
        self.call("Browser.setDownloadBehavior", behavior="allowAndName", eventsEnabled=True,
                  downloadPath=str(self.downloads))
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)["sessionId"]
        self.call("Page.enable")
        self.call("Runtime.enable")

    def close(self):
        self.session = None
        self.call("Browser.close")
        self.process.wait()

    def receive(self):
        while b"\0" not in self.unread:
            more = os.read(self.replies, 1 << 20)
            assert more, "Chromium has ended"
            self.unread += more
        text, _, self.unread = self.unread.partition(b"\0")
        message = json.loads(text)
        assert message.get("method") != "Runtime.exceptionThrown", message
        return message

    def call(self, method, **params):
        session = {"sessionId": self.session} if self.session else {}
        request = {"id": 1, "method": method, "params": params, **session}
        os.write(self.requests, json.dumps(request).encode() + b"\0")
        while "id" not in (message := self.receive()):
            self.events.append(message)
        assert "error" not in message, message
        return message["result"]

    def wait_for(self, method, **wanted):
        while True:
            event = self.events.pop(0) if self.events else self.receive()
            if event["method"] == method and wanted.items() <= event["params"].items():
                return event["params"]

    def open(self, path):
        self.events.clear()
        self.call("Page.navigate", url=path.as_uri())
        self.wait_for("Page.loadEventFired")
        self.evaluate("window.all = (selector, root = document) =>"
                      " [...root.querySelectorAll(selector)]")

    def evaluate(self, script):
        reply = self.call("Runtime.evaluate", expression=script, returnByValue=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def press(self, key, modifiers=0):
        event = {"key": key, "windowsVirtualKeyCode": KEY_CODES[key], "modifiers": modifiers}
        self.call("Input.dispatchKeyEvent", type="keyDown", text="\r" * (key == "Enter"), **event)
        self.call("Input.dispatchKeyEvent", type="keyUp", **event)

    def click(self, element):
        x, y = self.evaluate(f"""{{
            const node = {element};
            node.scrollIntoView({{block: 'center'}});
            const box = node.getBoundingClientRect();
            [box.x + box.width / 2, box.y + box.height / 2] }}""")
        for kind in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)

    def download(self):
        """The name and the bytes of the next file that the page saves."""
        start = self.wait_for("Browser.downloadWillBegin")
        self.wait_for("Browser.downloadProgress", guid=start["guid"], state="completed")
        return start["suggestedFilename"], (self.downloads / start["guid"]).read_bytes()
