"""The server's guards, over a real connection."""

import json
import queue
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import pytest

from benchmarks import browser
from streamsvm.lab import examples, player, server
from streamsvm.lab.scenes import svdd_parameters, svr_parameters
from streamsvm.web.server import in_browser, listen

JSON = {"Content-Type": "application/json"}


@pytest.fixture(scope="module")
def address():
    with browser.serving(examples.ready_made()) as served:
        yield served


@pytest.fixture(scope="module")
def client(address):
    base, query = address.split("?")
    with httpx.Client(base_url=base, params=query, trust_env=False, timeout=120) as connected:
        yield connected


def svdd(*steps, **changes):
    return {"scene": "svdd-stream", "parameters": svdd_parameters(**changes), "steps": list(steps)}


def svr(*steps, **changes):
    return {"scene": "svr-stream", "parameters": svr_parameters(**changes), "steps": list(steps)}


def test_it_listens_on_the_loopback_address_and_names_a_taken_port():
    with listen(0) as listener:
        host, port = listener.getsockname()
        with pytest.raises(ValueError, match=f"port {port}.*Try another --port"):
            listen(port)
    assert host == "127.0.0.1"


def test_the_page_may_load_nothing_and_may_not_be_framed(client):
    page = client.get("/")
    assert "default-src 'none'" in page.text.replace("&#39;", "'")
    assert page.headers["content-security-policy"] == "frame-ancestors 'none'"


@pytest.mark.parametrize(
    ("host", "status"), [("localhost:1", 200), ("other.test", 400), ("127.0.0.1.other.test", 400)]
)
def test_only_this_machines_names_are_answered(client, host, status):
    assert client.get("/", headers={"Host": host}).status_code == status
    assert client.post("/frame", json=svdd(), headers={"Host": host}).status_code == status


@pytest.mark.parametrize("path", ["/frame", "/work", "/export"])
@pytest.mark.parametrize("origin", ["http://other.test", "null", "http://127.0.0.1:1"])
def test_another_origin_is_refused(client, path, origin):
    assert client.post(path, json=svdd(), headers={"Origin": origin}).status_code == 403


@pytest.mark.parametrize("query", ["", "?token=", "?token=guess", "?token=%ff%c3%a9"])
def test_nothing_is_answered_without_the_token(address, query):
    base = address.split("?")[0]
    with httpx.Client(trust_env=False) as stranger:
        answers = [stranger.get(base + query)]
        for path in ("frame", "work", "export"):
            answers.append(stranger.post(base + path + query, json=svdd()))
    assert {(each.status_code, "whole address" in each.text) for each in answers} == {(403, True)}


def test_the_browser_gets_the_token_through_a_private_file(address, monkeypatch):
    opened = queue.Queue()
    monkeypatch.setattr("webbrowser.open", opened.put)
    with in_browser(address):
        page = Path(urlsplit(opened.get(timeout=60)).path)
        assert address in page.read_text()
        assert page.parent.stat().st_mode & 0o077 == 0
    assert not page.exists()


def test_a_form_cannot_post(client):
    plain = {"Content-Type": "text/plain"}
    assert client.post("/frame", content=json.dumps(svdd()), headers=plain).status_code == 415


@pytest.mark.parametrize("path", ["/lab.js", "/assets/lab.js", "/%2e%2e/server.py", "/frame/1"])
def test_no_other_path_is_served(client, path):
    assert client.get(path).status_code == 404


def test_a_large_request_is_refused_with_or_without_its_length(client):
    body = b" " * (server.MOST_BYTES + 1)
    for content in (body, iter([body])):
        assert client.post("/frame", content=content, headers=JSON).status_code == 413


def test_the_model_and_its_history_are_limited(client):
    rows = [{"row": row} for row in range(player.MOST_POINTS + 1)]
    assert client.post("/frame", json=svr(*rows[:-1])).status_code == 200
    assert "at most 400 points" in client.post("/frame", json=svr(*rows)).text
    assert "from 1 to 400" in client.post("/frame", json=svr(window=401)).text
    long = [{"forget": 0}] * (player.MOST_STEPS + 1)
    assert "at most 6,000 steps" in client.post("/frame", json=svr(*long)).text


BAD_STEPS = [
    *(None, 1, [], {}, {"row": -1}, {"row": 600}, {"row": 0.5}, {"forget": "0"}, {"forget": True}),
    *({"learn": []}, {"learn": [0, 0, 0]}, {"learn": [0]}, {"learn": ["a", 0]}, {"repair": 0}),
    *({"learn": [value, 0]} for value in (float("nan"), float("inf"), 1e10, 10**400, None, [0])),
]
BAD_VALUES = ["", "\ud800", [], {}, True, -1e200, float("nan"), float("inf"), 10**400]


def bad_bodies():
    yield from (b"", b"{", b"\xff", b"[" * 100_000, b"9" * 5000)
    requests = [[], {}, svdd() | {"scene": "absent"}, svdd() | {"steps": {}}, svdd(extra=1)]
    for ask in (svdd, svr):
        start = [{"row": 0}, {"row": 1}]
        requests += [ask(*start, step) for step in BAD_STEPS]
        requests += [ask(*start, step, {"row": 2}) for step in BAD_STEPS]
        names = ask()["parameters"]
        requests += [ask(*start, **{name: value}) for name in names for value in BAD_VALUES]
        requests.append(ask(*start, kernel="poly", degree=50, gamma=1e9))
    yield from (json.dumps(request).encode() for request in requests)


def test_a_bad_request_gives_400_and_a_reason(client):
    for body in bad_bodies():
        response = client.post("/frame", content=body, headers=JSON)
        assert (response.status_code, bool(response.text)) == (400, True), body[:300]


@pytest.mark.parametrize("page", [None, 1, "", "../elsewhere"])
def test_work_is_saved_and_found_only_under_a_name_that_the_server_could_give(client, page):
    marks = dict.fromkeys(client.post("/work", json={}).json()["marks"], page)
    assert client.post("/work", json=marks).status_code == 400
    assert client.post("/work", json=[page]).status_code == 400
    assert client.post("/frame", json=svdd() | {"page": page, "history": {}}).status_code == 400


def test_an_answer_depends_on_its_request_alone(client):
    ours = svr({"row": 0}, {"row": 1}, {"row": 2})
    first = client.post("/frame", json=ours).json()
    client.post("/frame", json=svr({"row": 0}, {"row": 1}, {"forget": 0}))
    assert client.post("/frame", json=ours).json() == first
