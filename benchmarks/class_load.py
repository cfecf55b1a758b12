"""A class of simulated pupils on loopback: how long they wait, and what a killed server loses.

    python benchmarks/class_load.py [--pupils 40] [--seconds 20]

It starts `encina classroom --host 127.0.0.1` itself. Pupils work on the sheet and then on the
contest, while their pages and the teacher's two poll as a browser's do. At the end of each part the
server is killed while they work, started again, and asked for everything that it had confirmed.
"""

import argparse
import html
import json
import re
import subprocess
import sys
import tempfile
import threading
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection, HTTPException
from http.cookies import SimpleCookie
from pathlib import Path
from random import Random
from statistics import median, quantiles
from typing import NamedTuple
from urllib.parse import urlencode, urlsplit

HOST = "127.0.0.1"
LIMIT = 0.3  # seconds, at the 95th percentile
# Mean seconds between one pupil's answers, and between one's clicks in the contest.
ANSWER_PAUSE, CLICK_PAUSE, POLL_PAUSE = 2.0, 4.0, 2.0


class Reply(NamedTuple):
    status: int
    text: str


class Visitor:
    """A browser without a screen: it keeps cookies and follows redirections."""

    def __init__(self, port):
        self.port, self.cookies = port, SimpleCookie()

    def ask(self, path, body=None, **headers):
        """A dict is posted as a form, and a list as JSON."""
        sent = {
            "Origin": f"http://{HOST}:{self.port}",
            "Cookie": "; ".join(f"{name}={one.value}" for name, one in self.cookies.items()),
        }
        if isinstance(body, dict | list):
            body = urlencode(body) if isinstance(body, dict) else json.dumps(body)
        connection = HTTPConnection(HOST, self.port, timeout=60)
        try:
            connection.request("GET" if body is None else "POST", path, body, sent | headers)
            response = connection.getresponse()
            text = response.read().decode(errors="replace")
        finally:
            connection.close()
        for cookie in response.headers.get_all("Set-Cookie", []):
            self.cookies.load(cookie)
        if response.status == 303:
            return self.ask(response.headers["Location"])
        return Reply(response.status, text)

    def attribute(self, path, name):
        return html.unescape(re.search(f"""{name}=(["'])(.*?)\\1""", self.ask(path).text)[2])


class ClassProcess:
    """`encina classroom` on loopback, which can be killed and started again."""

    def __init__(self, path, *arguments):
        self.path = path
        self.start(*arguments, "-o", path, "--port", 0)

    def start(self, *arguments):
        """Without arguments, it carries on the class."""
        command = [sys.executable, "-m", "encina", "classroom", *map(str, arguments or [self.path])]
        self.process = subprocess.Popen(
            [*command, "--host", HOST, "--no-browser"],
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )
        self.address = self.process.stdout.readline().strip()
        if not self.address:
            raise RuntimeError(f"The class did not start: status {self.process.wait()}")
        self.port = urlsplit(self.address).port
        self.teacher = Visitor(self.port)
        page = self.teacher.ask(self.address.partition(str(self.port))[2])
        self.code = re.search(r'class="letters">(\w+)', page.text)[1]

    def kill(self):
        self.process.kill()
        self.process.communicate()


class SimulatedPupil(Visitor):
    def __init__(self, served, number):
        super().__init__(served.port)
        self.random = Random(number)
        self.ask("/", {"code": served.code, "nickname": f"Pupil {number}"})
        self.checker = self.attribute("/sheet", "data-server")
        self.blanks = re.findall(r'data-unit="\w+" data-blank="(\d+)"', self.ask("/sheet").text)
        # What the server may hold: the last thing that it confirmed, or one sent since.
        self.answers, self.leaves, self.page = defaultdict(lambda: {None}), {1}, None

    def answer(self):
        blank, text = self.random.choice(self.blanks), f"{self.random.random():.3f}"
        self.answers[blank].add(text)
        reply = self.ask(self.checker, [{"id": int(blank), "text": text, "plain": text}])
        assert reply.status == 200, reply
        self.answers[blank] = {text}

    def click(self):
        """Choose a box of the tree or, if a leaf is chosen, ask its best question."""
        page = self.page
        form = page and re.search(r'<form class="adjuster".*?</form>', page, re.DOTALL)
        if form and re.search(r'id="prune" disabled', page):
            fields = re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', form[0])
            self.leaves |= {max(self.leaves) + 1}
            fields = {name: html.unescape(value) for name, value in fields if name != "grouped"}
            reply = self.ask("/contest/edit", fields | {"action": "split"})
        else:
            boxes = re.findall(r'data-href="([^"]+)"', page or "") or ["/contest"]
            reply = self.ask(html.unescape(self.random.choice(boxes)))
        assert reply.status == 200, reply
        self.page, self.leaves = reply.text, {leaves_on(reply.text)}

    def lost(self, contest):
        kept = json.loads(self.attribute("/sheet", "data-saved"))
        lost = sum(kept.get(at, {}).get("text") not in texts for at, texts in self.answers.items())
        return lost + (contest and leaves_on(self.ask("/contest").text) not in self.leaves)


def leaves_on(page):
    return int(re.search(r'id="figures">\s*<p><b>(\d+)', page)[1])


def timed_part(served, actions, seconds):
    """Repeat each (name, action, mean pause) for some seconds, then kill the server under them."""
    waits, killing = defaultdict(list), threading.Event()
    deadline = time.monotonic() + seconds + 30

    def repeat(number, name, action, pause):
        random = Random(number)
        time.sleep(random.uniform(0, pause))
        while time.monotonic() < deadline:
            start = time.perf_counter()
            try:
                action()
            except OSError, HTTPException:
                if killing.is_set():
                    return
                raise
            waits[name].append(time.perf_counter() - start)
            time.sleep(random.uniform(0.5, 1.5) * pause)

    with ThreadPoolExecutor(len(actions)) as pool:
        running = [pool.submit(repeat, number, *one) for number, one in enumerate(actions)]
        time.sleep(seconds)
        killing.set()
        served.kill()
        for one in running:
            one.result()
    return waits


def run(served, count, seconds):
    """Yields each part's waits by the kind of request, and the pieces of work that it lost."""
    pupils = [SimulatedPupil(served, number) for number in range(count)]
    for stage, name, pause in (
        ("sheet", "answer", ANSWER_PAUSE),
        ("contest", "click", CLICK_PAUSE),
    ):
        served.teacher.ask("/teacher/change", {"stage": stage})
        actions = [(name, getattr(pupil, name), pause) for pupil in pupils]
        for pupil in pupils:
            actions.append(("poll", lambda p=pupil: p.ask("/news"), POLL_PAUSE))
        for path in ("/teacher/", "/teacher/projector"):
            actions.append(("teacher", lambda p=path: served.teacher.ask(p), POLL_PAUSE))
        waits = timed_part(served, actions, seconds)
        served.start()
        yield stage, waits, sum(pupil.lost(stage == "contest") for pupil in pupils)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--pupils", type=int, default=40, choices=range(1, 61), metavar="1-60")
    parser.add_argument("--seconds", type=int, default=20, choices=range(10, 121), metavar="10-120")
    given, met = parser.parse_args(), True
    print("| Part | Request | Count | Median, ms | 95th percentile, ms | Work lost |")
    print("|---|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        served = ClassProcess(Path(folder, "class.sqlite"))
        try:
            for stage, waits, lost in run(served, given.pupils, given.seconds):
                for name, times in sorted(waits.items()):
                    slow = quantiles(times, n=20, method="inclusive")[-1]
                    met &= not lost and (name == "teacher" or slow < LIMIT)
                    figures = f"{len(times)} | {1000 * median(times):.0f} | {1000 * slow:.0f}"
                    print(f"| {stage} | {name} | {figures} | {lost} |", flush=True)
        finally:
            served.kill()
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
