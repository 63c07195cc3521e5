import contextlib
import http.client
import json
import re
import socket
import stat
import subprocess

import jsonschema
import pytest

from cortex_client import CortexError
from cortex_client.protocol import GetStatus, Serve
from tests.sandbox import DATA, eventually


class Http:
    def __init__(self, url, token=None):
        self.port, self.token = int(url.rpartition(":")[2]), token

    def __call__(self, line, body=None, status=200, **headers):
        headers = ({"Authorization": f"Bearer {self.token}"} if self.token else {}) | headers
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port)) as connection:
            connection.request(*line.split(), json.dumps(body) if isinstance(body, dict | list) else body, headers)
            response = connection.getresponse()
            reply = json.loads(response.read())
        assert response.status == status, reply
        return reply

    def is_open(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


@pytest.fixture
def api(box, cortex):
    return Http(cortex.call(Serve(port=0)).url, (box.store / "http-token").read_text().strip())


def test_the_port_is_open_only_while_serve_runs(box):
    assert (box.ctl("status")["http"], (box.store / "http-token").exists()) == ([], False)
    command = ["cortexctl", "serve", "--port", "0", "--no-token"]
    with subprocess.Popen(command, env=box.env, stderr=subprocess.PIPE, text=True) as serving:
        try:
            api = Http(url := re.search(r"http://127\.0\.0\.1:\d+", serving.stderr.readline())[0])
            assert (api("GET /stats")["total_sessions"], box.ctl("status")["http"]) == (0, [url])
            assert "already" in box.refusal("serve", "--port", api.port)
        finally:
            serving.terminate()
    assert serving.returncode == 0
    eventually(lambda: not api.is_open())


def test_the_settings_open_it_throughout_and_the_token_lasts(box, cortex):
    box.env |= {"CORTEX_HTTP_ENABLED": "true", "CORTEX_HTTP_PORT": "0", "CORTEX_SERVER_NAME": "Brain"}
    eventually(lambda: cortex.call(GetStatus()).http)
    token = (file := box.store / "http-token").read_text().strip()
    cortex.stop_daemon()
    api = Http(eventually(lambda: cortex.call(GetStatus()).http)[0], token)
    assert (api("GET /api/sessions"), api("GET /health")["service"]) == ([], "Brain")
    assert stat.S_IMODE(file.stat().st_mode) == 0o600


def test_a_port_in_use_is_named(box):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Address already in use" in box.refusal("serve", "--port", taken.getsockname()[1])


def test_the_token_is_needed_for_all_but_health(api):
    paths, api.token = api("GET /openapi.json")["paths"], "wrong"
    for path in [*paths.keys() - {"/health"}, "/openapi.json", "/nowhere"]:
        for method in paths.get(path, ["get"]):
            api(f"{method.upper()} {path.replace('{id}', '1')}", status=401)
    api.token = None
    api("GET /stats", status=401)
    assert api("GET /health")["status"] == "ok"


def test_the_token_can_be_off_on_loopback_only(cortex):
    with pytest.raises(CortexError, match="loopback only"):
        cortex.call(Serve("0.0.0.0", 0, require_token=False))


@pytest.mark.parametrize("with_token", [True, False])
def test_foreign_hosts_and_origins_are_refused(cortex, api, with_token):
    api = api if with_token else Http(cortex.call(Serve(port=0, require_token=False)).url)
    for line in ("GET /health", "GET /stats"):
        for host in ("example.com", f"localhost.example.com:{api.port}", "example.com@localhost", "", "[::"):
            api(line, status=403, Host=host)
        for origin in ("https://example.com", "null", "http://127.0.0.1:1"):
            api(line, status=403, Origin=origin)
        api(line, Host=f"localhost:{api.port}", Origin=f"http://localhost:{api.port}")


def test_engrams_routes_answer_with_its_objects(api):
    assert api("POST /sessions", {"id": "s", "project": "shop"}, 201) == {"id": "s", "status": "created"}
    note = {"session_id": "s", "title": "Carts", "content": "expire daily", "tool_name": "curl", "unknown": 1}
    assert api("POST /observations", note, 201) == {"id": 1, "status": "saved"}
    learnt = {"session_id": "s", "content": "## Key Learnings\n1. Refunds take three working days"}
    assert api("POST /observations/passive", learnt) == {"extracted": 1, "saved": 1, "duplicates": 0}
    assert api("POST /prompts", {"session_id": "s", "content": "Fix carts"}, 201) == {"id": 1, "status": "saved"}
    got = api("PATCH /observations/1", {"type": "config"})
    assert got == api("GET /observations/1") == api("GET /observations/recent?project=shop&limit=many")[1]
    assert got.items() >= {"project": "shop", "tool_name": "curl", "type": "config", "revision_count": 2}.items()
    assert (bool(re.fullmatch(r"[\d-]{10} [\d:]{8}", got["created_at"])), "topic_key" in got) == (True, False)
    (hit,) = api("GET /search?q=carts%20%22(")
    assert (hit.pop("rank") < 0, hit) == (True, got)
    timeline = api("GET /timeline?observation_id=1")
    assert (timeline["focus"], timeline["after"][0]["is_focus"], timeline["total_in_range"]) == (got, False, 2)
    assert api("GET /prompts/recent") == api("GET /prompts/search?q=cart") != []
    assert api("GET /context?project=shop")["context"].endswith("- [config] **Carts**: expire daily\n\n")
    assert api("GET /context?project=none") == {"context": ""}
    assert api("POST /sessions/s/end", {"summary": "Done"}) == {"id": "s", "status": "completed"}
    assert api("GET /sessions/recent")[0].items() >= {"summary": "Done", "observation_count": 2}.items()
    assert api("POST /import", api("GET /export")) == {
        f"{n}_imported": 0 for n in ("sessions", "observations", "prompts")
    }
    api("DELETE /observations/1?hard=true&expected_project=ledger", status=409)
    api("PATCH /observations/1?expected_project=ledger", {"title": "Taken"}, 409)
    for id in (2, 99):
        assert api(f"DELETE /observations/{id}?hard=true") == {"id": id, "status": "deleted", "hard_delete": True}
    assert api("GET /stats") == {"total_sessions": 1, "total_observations": 1, "total_prompts": 1, "projects": ["shop"]}
    assert api("POST /import", (DATA / "engram/classic/export.json").read_bytes())["observations_imported"] == 29


def test_the_api_does_what_its_description_says(api):
    described, used = api("GET /openapi.json"), set()

    def call(line, body=None, status=200):
        method, path = re.sub(r"/(\d+|s)\b", "/{id}", line.partition("?")[0]).split()
        operation, reply = described["paths"][path][method.lower()], api(line, body, status)
        for value, part in [(reply, operation["responses"][str(status)]), (body or {}, operation.get("requestBody"))]:
            if part:
                jsonschema.validate(
                    value, part["content"]["application/json"]["schema"] | {"components": described["components"]}
                )
        used.add((path, method.lower()))
        return reply

    call("POST /api/sessions", {"id": "s", "project": "shop"}, 201)
    for title in ("Carts expire", "Baskets last"):
        call("POST /api/observations", {"title": title, "content": "a day", "session_id": "s"}, 201)
    assert call("PUT /api/observations/2", {"type": "decision"})["project"] == "shop"
    assert call("PATCH /api/observations/2", {"content": "a week"})["source"] == "agent"
    edge = call("POST /api/graph/edges", {"from_id": 2, "to_id": 1, "relation_type": "supersedes"}, 201)
    assert call("GET /api/graph/edges?observation_id=1") == [call("GET /api/graph/edges/1")] == [edge]
    assert call("GET /api/graph/2/related?depth=3")["neighbours"][0]["state"] == "superseded"
    assert [hit["id"] for hit in call("GET /api/search?q=carts")["hits"]] == [2]
    assert call("DELETE /api/graph/edges/1")["invalid_at"]
    assert [hit["id"] for hit in call("POST /api/search", {"query": "carts"})["hits"]] == [1]
    assert call("GET /api/observations/1")["title"] == "Carts expire"
    assert call("GET /api/scores/1")["importance"] == call("POST /api/scores/1/recalculate")["importance"] == 1.1
    assert [note["id"] for note in call("GET /api/observations?limit=1&offset=1")] == [1]
    call("DELETE /api/observations/1")
    assert call("POST /api/sessions/s/end")["ended_at"] == call("GET /api/sessions")[0]["ended_at"]
    assert used == {
        (path, method) for path, methods in described["paths"].items() for method in methods if "/api/" in path
    }


def test_bad_requests_get_their_cause_and_change_nothing(box, api):
    for line, body, status, cause in [
        ("POST /observations", b"{nope", 400, "not JSON"),
        ("POST /observations", [], 400, "JSON object"),
        ("POST /observations", {"title": "a", "content": "b"}, 400, "session_id is required"),
        ("POST /api/observations", {"title": "a", "content": "b", "tpye": "c"}, 400, "tpye"),
        ("POST /api/observations", {"title": "a", "content": "b" * 300_000}, 413, "limit"),
        ("GET /observations/one", None, 400, "id"),
        ("GET /search", None, 400, "q is required"),
        ("GET /api/search?q=a&as_of=soon", None, 400, "not a date"),
        ("GET /api/graph/1/related?depth=11", None, 400, "depth"),
        *(
            (line, None, 404, "not")
            for line in ("GET /observations/9", "DELETE /api/observations/9", "GET /api/scores/9")
        ),
        ("POST /import", b'{"observations": [', 400, "cut short"),
        ("POST /sessions", {"id": "s" * 5000, "project": "a"}, 413, "4 KiB"),
        ("POST /import", {"format": "cortex", "version": 1}, 400, "cortexctl import"),
        ("GET /nowhere", None, 404, "openapi.json"),
    ]:
        assert cause in api(line, body, status)["error"]
    assert "16 MiB" in api("POST /api/observations", None, 413, **{"Content-Length": str(17 << 20)})["error"]
    assert "encoding" in api("POST /observations", b"xx", 400, **{"Content-Encoding": "gzip"})["error"]
    assert box.ctl("stats")["sessions"] == 0
    assert "Traceback" not in (box.store / "cortexd.log").read_text()
