import httpx

from support.pictures import paint_folder
from support.service import Service


def test_another_address_gets_a_token_that_the_page_signs_in_with(tmp_path):
    folder = paint_folder(tmp_path / "photos", each=1)
    with (
        Service(folder, tmp_path / "data", "--host", "0.0.0.0") as service,
        httpx.Client(base_url=service.url, trust_env=False) as stranger,
    ):
        assert len(service.token) >= 32 and (tmp_path / "data/token").read_text() == service.token
        thumbnail = f"/api/v1/images/{(service.ready() and service.ids())['red/0.png']}/thumbnail"
        for path in ("/api/v1/collections", thumbnail, "/metrics"):
            assert stranger.get(path).status_code == 401
            assert stranger.get(path, headers={"Authorization": "Bearer x"}).status_code == 401
        assert stranger.get("/").is_success and stranger.get("/healthz").is_success

        assert stranger.post("/api/v1/login", json={"token": "guess"}).status_code == 401
        cookie = stranger.post("/api/v1/login", json={"token": service.token}).headers["Set-Cookie"]
        assert "HttpOnly" in cookie and "SameSite=Strict" in cookie and service.token not in cookie
        assert stranger.get(thumbnail).is_success
        assert (
            stranger.get(thumbnail, headers={"Origin": "http://other.example"}).status_code == 403
        )
