import runpy

from tests.report import browser


def test_chrome_is_chosen_over_a_chromium_that_may_have_no_sandbox(tmp_path, monkeypatch):
    for name in ("chromium", "google-chrome"):
        (tmp_path / name).touch(mode=0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert runpy.run_path(browser.__file__)["CHROMIUM"] == str(tmp_path / "google-chrome")
