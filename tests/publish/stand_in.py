"""As much of the Hub as its client needs to create, commit and download."""

import base64
import hashlib
import json
import re
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import yaml

TOKEN, USER, GROUP = "hf_standInSecret", "me", "our-class"
API = re.compile(r"/api/(model|space)s/([^/]+/[^/]+)/?([\w-]*).*")
DOWNLOAD = re.compile(r"/([^/]+/[^/]+)/resolve/[^/]+/(.+)")


def header_of(card):
    return yaml.safe_load(card.split("\n---\n")[0]) if card.startswith("---\n") else {}


@dataclass
class Repo:
    private: bool = False
    sdk: str | None = None
    files: dict = field(default_factory=dict)

    @property
    def commit(self):
        return hashlib.sha1(b"".join(name.encode() + data for name, data in self.files.items())).hexdigest()

    @property
    def card(self):
        return self.files.get("README.md", b"").decode()


class Refusal(Exception):
    """A status, a message, and perhaps an error code."""


class StandIn(ThreadingHTTPServer):
    """`repos` are keyed by type and id. A path that holds a key of `refusals` gets that status and message."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repos, self.refusals, self.requests, self.role = {}, {}, [], "write"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.command, self.path))
        body, self.extra = self.rfile.read(int(self.headers.get("Content-Length", 0))), {}
        try:
            status, reply = 200, self.answer(urlsplit(self.path).path, body)
        except Refusal as refusal:
            status, message, *code = refusal.args
            reply = {"error": message}
            self.extra |= {"X-Error-Code": code[0]} if code else {}
        data = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
        self.send_response(status)
        headers = {"Content-Length": len(data), "ETag": hashlib.sha1(data).hexdigest()}
        for header in (headers | {"Content-Type": "application/json"} | self.extra).items():
            self.send_header(*header)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(data)

    do_HEAD = do_POST = do_GET

    def log_message(self, *_):
        pass

    @property
    def signed_in(self):
        return self.headers.get("Authorization") == f"Bearer {TOKEN}"

    def may_write(self, repo_id):
        if not self.signed_in:
            raise Refusal(401, "Invalid credentials in Authorization header")
        if self.server.role != "write" or repo_id.partition("/")[0] not in (USER, GROUP):
            raise Refusal(403, "No rights to write here")

    def repo(self, kind, repo_id):
        repo = self.server.repos.get((kind, repo_id))
        if not repo or (repo.private and not self.signed_in):
            raise Refusal(404, "Repository not found", "RepoNotFound")
        self.extra["X-Repo-Commit"] = repo.commit
        return repo

    def answer(self, path, body):
        for part, refusal in self.server.refusals.items():
            if part in path:
                raise Refusal(*refusal)
        if path == "/api/whoami-v2":
            if not self.signed_in:
                raise Refusal(401, "Invalid credentials in Authorization header")
            return {"name": USER, "orgs": [{"name": GROUP}], "auth": {"accessToken": {"role": self.server.role}}}
        if path == "/api/validate-yaml":
            return {}
        if path == "/api/repos/create":
            asked = json.loads(body)
            kind, repo_id = asked.get("type", "model"), f"{asked['organization']}/{asked['name']}"
            self.may_write(repo_id)
            self.server.repos.setdefault((kind, repo_id), Repo(asked.get("visibility") == "private", asked.get("sdk")))
            return {"url": f"{self.server.url}/{'spaces/' * (kind == 'space')}{repo_id}"}
        if match := API.fullmatch(path):
            return self.about_repo(*match.groups(), body)
        if (match := DOWNLOAD.fullmatch(path)) and match[2] in (files := self.repo("model", match[1]).files):
            return files[match[2]]
        raise Refusal(404, "Entry not found", "EntryNotFound")

    def about_repo(self, kind, repo_id, action, body):
        repo = self.repo(kind, repo_id)
        if action in ("preupload", "commit", "auth-check"):
            self.may_write(repo_id)
        if action == "preupload":
            paths = [file["path"] for file in json.loads(body)["files"]]
            return {"files": [{"path": path, "uploadMode": "regular", "shouldIgnore": False} for path in paths]}
        if action == "commit":
            for line in map(json.loads, body.splitlines()):
                if line["key"] == "file":
                    repo.files[line["value"]["path"]] = base64.b64decode(line["value"]["content"])
                elif line["key"] == "deletedFile":
                    del repo.files[line["value"]["path"]]
            return {"commitUrl": f"{self.server.url}/{repo_id}/commit/{repo.commit}", "commitOid": repo.commit}
        if action == "tree":
            return [
                {"type": "file", "path": name, "size": len(data), "oid": hashlib.sha1(data).hexdigest()}
                for name, data in repo.files.items()
                if not re.search(r"/tree/[^/?]+/", self.path)
            ]
        return {
            "id": repo_id,
            "sha": repo.commit,
            "private": repo.private,
            "sdk": repo.sdk,
            "config": json.loads(repo.files.get("config.json", "{}")),
            "cardData": header_of(repo.card),
            "siblings": [{"rfilename": name} for name in repo.files],
        }
