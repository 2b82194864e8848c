import pytest

from gdask.errors import InputError
from gdask.web import security
from gdask.web.security import Policy
from tests.web.library import MARKUP, Site

PAIR = ("ENA 1", "ENA 3", "no")


@pytest.fixture
def site_with(library, tmp_path):
    return lambda **policy: Site(library.store, tmp_path / "verdicts.sqlite", **policy)


@pytest.mark.parametrize("policy", [{"host": "0.0.0.0"}, {"host": ""}, {"names": ("joins.example",)}])
def test_a_published_workbench_without_a_token_is_read_only(site_with, tmp_path, policy):
    site = site_with(**policy)
    assert site.judge(*PAIR).status_code == site.delete("/api/verdicts/1").status_code == 403
    assert site.judge(*PAIR, headers={"Authorization": "Bearer "}).status_code == 403
    page = site.get("/compare")
    assert page.status_code == 200 and "data-verdict" not in page.text
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("host", ["0.0.0.0", "127.0.0.1"])
def test_with_a_token_anyone_reads_and_only_its_holders_judge(site_with, host):
    site = site_with(host=host, token="open sesame")
    for given in ("", "Bearer open", "Basic open sesame", "Bearer sésame".encode()):
        assert site.judge(*PAIR, headers={"Authorization": given}).status_code == 401
    assert site.judge(*PAIR, headers={"Authorization": "Bearer open sesame"}).status_code == 201
    assert site.delete("/api/verdicts/1").status_code == 401
    assert len(site.data("verdicts")["verdicts"]) == 1
    assert "sesame" not in site.get("/compare").text


def test_a_token_that_no_browser_can_send_is_refused():
    with pytest.raises(InputError, match="ASCII"):
        Policy(token="סוד")


def test_it_answers_only_to_names_that_another_site_cannot_own(site, site_with):
    hosts = [
        "localhost:9000",
        "[::1]:8000",
        "192.0.2.7",
        "Joins.example",
        "other.example",
        "localhost.example",
        "[",
    ]

    def answered(site):
        return [
            host for host in hosts if site.get("/api/overview", headers={"Host": host}).status_code == 200
        ]

    assert answered(site) == hosts[:2]
    assert answered(site_with(host="0.0.0.0")) == hosts[:3]
    assert answered(site_with(names=("joins.example",))) == hosts[:4]


def test_another_sites_posts_are_refused(site):
    for headers in (
        {"Origin": "https://other.example"},
        {"Origin": "http://127.0.0.1:8001"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
    ):
        assert site.judge(*PAIR, headers=headers).status_code == 403
        assert site.post("/api/photographs", files={"files": b"x"}, headers=headers).status_code == 403
    assert site.data("verdicts")["verdicts"] == []
    assert site.judge(*PAIR, headers={"Origin": "http://127.0.0.1:8000"}).status_code == 201


def test_no_address_names_a_file(site, library):
    image = str(library.photographs("ENA 1")[0])
    for address in (
        "/static/%2e%2e/app.py",
        f"/static/{image}",
        f"/pictures/{image.replace('/', '%2F')}/original.jpg",
        "/pictures/%2e%2e/preview.jpg",
        f"/api/fragment?photograph={image}",
    ):
        assert site.get(address).status_code == 404
    for address in ("/", "/api/overview", "/api/fragment?shelfmark=ENA 1", "/compare"):
        assert str(library.folder) not in site.get(address).text


def test_a_large_body_is_refused_whether_or_not_it_states_its_length(site, monkeypatch):
    monkeypatch.setattr(security, "MAX_UPLOAD_BYTES", 10**6)
    request = site.build_request("POST", "/api/photographs", files={"files": bytes(10**6)})
    body, kind = request.read(), {"Content-Type": request.headers["Content-Type"]}
    for content in (body, iter([body])):
        refusal = site.post("/api/photographs", content=content, headers=kind)
        assert (refusal.status_code, refusal.json()["detail"]) == (
            413,
            "This is larger than the limit of 1 MB.",
        )
    assert site.judge(*PAIR, note="x" * 10**5).status_code == 413


def test_shelfmarks_catalogue_text_and_notes_stay_text_on_every_page(site):
    site.judge(MARKUP, "T-S 12.1", "no", name=MARKUP, note=MARKUP)
    for path, params in [
        ("/fragment", {"shelfmark": MARKUP, "contains": MARKUP}),
        ("/fragment", {"shelfmark": MARKUP * 2}),
        ("/compare", {"a": MARKUP, "b": "T-S 12.1"}),
        ("/join", {"join": site.join_of(MARKUP)}),
        ("/search", {"q": MARKUP * 2}),
        *((path, {}) for path in ("/discoveries", "/joins", "/verdicts")),
    ]:
        page = site.get(path, params=params, headers={"Accept": "text/html"})
        assert "&lt;b id=&#34;made" in page.text and "<b id" not in page.text
        assert 'href="javascript' not in page.text
