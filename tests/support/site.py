"""An installation whose parts are real processes.

with Site(tmp_path, EMAIL_URL=...) as site:
    site.load(TOML)
    site.serve()                              # or site.web(), site.worker("scans") and site.beat()
    site.wait_for(lambda: site.query("SELECT 1 FROM drifts_drift"))
    site.get("/healthz").json()
"""

import os
import re
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import psycopg
import requests

from tests.support.services import wait_for

DRIFTBOARD = (sys.executable, "-m", "driftboard")
SETTINGS = ("DRIFTBOARD_", "DJANGO_", "CELERY_", "DATABASE_URL", "REDIS_URL", "EMAIL_URL")
TENANT_OF_FILES = """
[[tenant]]
slug = "acme"
cloud = [{ name = "exports", kind = "file", path = "live.json" }]
state = [{ name = "platform", kind = "local", path = "terraform.tfstate" }]
"""


class Part(subprocess.Popen):
    """A command that keeps running. Its standard output and standard error go to one file."""

    def __init__(self, command, log, **options):
        self.log = log
        with log.open("wb") as output:
            super().__init__(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, **options)

    @property
    def output(self):
        return self.log.read_text()

    def stop(self, how=signal.SIGTERM):
        """Its exit code."""
        self.send_signal(how)
        return self.wait(60)


class Site:
    """Keywords are environment variables. `env` can be changed until a command starts."""

    def __init__(self, folder, program=DRIFTBOARD, **env):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.data_dir, self.program = folder, folder / "data", program
        self.env = {name: value for name, value in os.environ.items() if not name.startswith(SETTINGS)}
        self.env |= {"DRIFTBOARD_DATA_DIR": str(self.data_dir)} | {name: str(value) for name, value in env.items()}
        self.parts, self.url = [], None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        for part in self.parts:
            part.terminate()
        for part in self.parts:
            try:
                part.wait(20)
            except subprocess.TimeoutExpired:
                part.stop(signal.SIGKILL)

    def run(self, *words, check=True):
        """A `driftboard` command, to its end."""
        command = [*self.program, *map(str, words)]
        done = subprocess.run(command, env=self.env, cwd=self.folder, capture_output=True, text=True, timeout=300)
        assert not check or done.returncode == 0, done.stdout + done.stderr
        return done

    def python(self, code):
        """What the code prints, in Django's shell, where the models are already imported."""
        return self.run("manage", "shell", "--verbosity=0", "--command", code).stdout.strip()

    def session_of(self, username):
        """The value of a `sessionid` cookie."""
        sign_in = f"client = Client(); client.force_login(User.objects.get(username={username!r}))"
        return self.python(f"from django.test import Client; {sign_in}; print(client.session.session_key)")

    def load(self, toml):
        (self.folder / "tenants.toml").write_text(toml)
        return self.run("load", "tenants.toml")

    def start(self, *words):
        log = self.folder / f"{len(self.parts)}-{words[0]}.log"
        self.parts.append(Part([*self.program, *map(str, words)], log, env=self.env, cwd=self.folder))
        return self.parts[-1]

    def serve(self, command="serve", port=0):
        """Returns when it has printed its address, which becomes `url`."""
        part = self.start(command, "--port", port)
        self.wait_for(lambda: "Driftboard is at" in part.output or part.poll() is not None, seconds=300)
        assert part.poll() is None, part.output
        self.url = re.search(r"Driftboard is at .*?(http://\S+)/\)?$", part.output, re.MULTILINE)[1]
        return part

    def web(self, port=0):
        return self.serve("web", port)

    def worker(self, queue=None, concurrency=4):
        return self.start("worker", "--concurrency", concurrency, *(["--queue", queue] if queue else []))

    def beat(self):
        return self.start("beat")

    def get(self, path, **options):
        return requests.get(self.url + path, timeout=60, **options)

    def query(self, sql):
        """Rows straight from the database, which is far quicker than `python`."""
        url = self.env.get("DATABASE_URL")
        database = psycopg.connect(url) if url else sqlite3.connect(self.data_dir / "driftboard.sqlite3", timeout=60)
        with closing(database), database:
            cursor = database.execute(sql)
            return cursor.fetchall() if cursor.description else []

    def wait_for(self, condition, seconds=120):
        return wait_for(condition, seconds, explain=self.logs)

    def logs(self):
        return "\n".join(f"--- {part.log.name}\n{part.output}" for part in self.parts)
