"""Runs the steps of action.yml as GitHub's runner would, against a stand-in for its comments API."""

import json
import threading
import unittest
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlsplit

from workshop import BUILD, ROOT, Workshop, ptxas_log

ISSUES = "/repos/team/app/issues"


class Api(HTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), ApiHandler)
        self.comments: list[dict[str, Any]] = []

    def add(self, body: str, author: str) -> None:
        self.comments.append({"id": len(self.comments), "body": body, "user": {"type": author}})


class ApiHandler(BaseHTTPRequestHandler):
    server: Api

    def answer(self, code: int, value: Any = None) -> None:
        self.send_response(code)
        self.end_headers()
        self.wfile.write(json.dumps(value).encode())

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        size, page = (int(parse_qs(url.query)[key][0]) for key in ("per_page", "page"))
        self.answer(
            200 if url.path == f"{ISSUES}/7/comments" else 404,
            self.server.comments[(page - 1) * size :][:size],
        )

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["body"]
        if self.headers["Authorization"] != "Bearer may-write":
            return self.answer(403)
        if len(body) > 65_536:
            return self.answer(422)
        if (self.command, self.path) == ("POST", f"{ISSUES}/7/comments"):
            self.server.add(body, "Bot")
        elif self.command == "PATCH":
            self.server.comments[int(self.path.removeprefix(f"{ISSUES}/comments/"))]["body"] = body
        self.answer(200)

    do_PATCH = do_POST

    def log_message(self, *_: Any) -> None:
        pass


class Action(Workshop):
    def setUp(self) -> None:
        super().setUp()
        self.api = self.enterContext(Api())
        threading.Thread(target=self.api.serve_forever, args=[0.01]).start()
        self.addCleanup(self.api.shutdown)
        self.action = json.loads(self.call("yq", ".", ROOT / "action.yml"))
        self.environment.update(
            GITHUB_ACTION_PATH=str(ROOT),
            GITHUB_API_URL=f"http://127.0.0.1:{self.api.server_port}",
            GITHUB_REPOSITORY="team/app",
            RUNNER_TEMP=str(self.folder),
            no_proxy="127.0.0.1",
        )
        for name in ("GITHUB_OUTPUT", "GITHUB_PATH", "GITHUB_STEP_SUMMARY"):
            self.environment[name] = str(self.folder / name)
        self.put_on_path(BUILD)
        (self.folder / "old.log").write_text(ptxas_log(["first", "second"]))
        (self.folder / "new $(build).log").write_text(ptxas_log(["second", "first"]))

    def step(self, step_id: str, code: int = 0, number: str = "7", **inputs: str) -> str:
        values = {f"inputs.{name}": each.get("default") for name, each in self.action["inputs"].items()}
        inputs = {"baseline": "old.log", "build": "new $(build).log", "token": "may-write", **inputs}
        values |= {f"inputs.{name}": value for name, value in inputs.items()}
        values["github.event.pull_request.number"] = number
        [step] = [each for each in self.action["runs"]["steps"] if each.get("id") == step_id]
        for name, expression in step.get("env", {}).items():
            self.environment[name] = values[expression.strip("${ }")]
        return self.call("bash", "-e", "-o", "pipefail", "-c", step["run"], code=code)

    def written(self, name: str) -> str:
        return (self.folder / name).read_text()

    def test_one_comment_follows_the_pull_request(self) -> None:
        self.step("diff", build="old.log")
        self.assertEqual(self.api.comments, [])
        for _ in range(150):
            self.api.add("Looks good", "User")
        self.assertIn("second regressed", self.step("diff", code=1))
        self.assertEqual(self.written("GITHUB_OUTPUT"), "regressed=false\nregressed=true\n")
        posted = self.api.comments[150]["body"]
        self.assertIn("<h3>second regressed</h3>", self.call("cmark-gfm", "-e", "table", stdin=posted))
        self.assertIn("### second regressed", self.written("GITHUB_STEP_SUMMARY"))

        self.api.comments[0]["body"] = posted
        self.step("diff", build="old.log")
        self.assertIn("No kernel changed", self.api.comments[150]["body"])
        self.assertEqual(self.api.comments[0]["body"], posted)
        self.step("diff", fail="false", name="debug --> <i>")
        self.assertIn("<b>debug --&gt; &lt;i&gt;</b>", self.api.comments[151]["body"])
        self.assertEqual(len(self.api.comments), 152)

    def test_a_long_result_is_cut_to_fit(self) -> None:
        (self.folder / "many.log").write_text(ptxas_log([f"k{i}" for i in range(2000)]))
        self.step("diff", fail="false", build="many.log", options="--all")
        self.assertRegex(self.api.comments[0]["body"], r"\|\n\nThe summary of the job has the rest.$")

    def test_the_verdict_stands_where_there_is_no_comment(self) -> None:
        self.assertIn("::warning::Could not comment", self.step("diff", code=1, token="read-only"))
        self.step("diff", code=1, comment="false")
        self.step("diff", code=1, number="")
        self.assertEqual(self.api.comments, [])

    def test_options_are_split_and_never_run(self) -> None:
        printed = self.step(
            "diff", options='--gpu "RTX 3080"\n-k first', html="page.html", sarif="found.sarif"
        )
        self.assertIn("RTX 3080", printed)
        self.assertIn("<!doctype html>", self.written("page.html"))
        self.assertEqual(json.loads(self.written("found.sarif"))["version"], "2.1.0")
        self.assertIn("$(touch x)", self.step("diff", code=2, fail="false", options="--gpu '$(touch x)'"))
        self.assertIn("'fail' must be true or false", self.step("diff", code=2, fail="no"))

    def test_kernfit_is_built_only_where_the_job_has_none(self) -> None:
        self.step("install")
        self.assertFalse((self.folder / "GITHUB_OUTPUT").exists())
        folders = self.environment["PATH"].split(":")
        self.environment["PATH"] = ":".join(each for each in folders if not Path(each, "kernfit").exists())
        self.step("install")
        self.assertRegex(self.written("GITHUB_OUTPUT"), r"^key=kernfit-\w+-[0-9a-f]{64}\nprefix=/")
        self.assertEqual(self.written("GITHUB_PATH"), f"{self.folder}/kernfit/bin\n")


if __name__ == "__main__":
    unittest.main()
