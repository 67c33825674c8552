"""Settings come from flags, then the environment, then socialrec.toml, and a wrong one names itself."""

from decimal import Decimal

import pytest

from socialrec import Settings, SettingsError, load_settings
from socialrec.pipeline.catalog import Catalog


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.delenv("SOCIALREC_CONFIG")
    monkeypatch.chdir(tmp_path)
    return (tmp_path / "socialrec.toml").write_text


def test_flags_beat_the_environment_which_beats_the_file(write, monkeypatch):
    write('\ufeffdatabase = "file"\nenv = "file"\ndaily_budget = 0.1\npaid = false\n[web_hosts]\ntool = ["a.fun"]')
    monkeypatch.setenv("SOCIALREC_DATABASE", "environment")
    monkeypatch.setenv("SOCIALREC_ENV", "environment")
    monkeypatch.setenv("SOCIALREC_PLATFORMS", "x, tg")
    monkeypatch.setenv("SOCIALREC_X_API_KEY", "")
    settings = load_settings(env="flag", database=None)
    assert (settings.env, settings.database, settings.x_api_key) == ("flag", "environment", None)
    assert (settings.policy.daily_budget, settings.policy.paid) == (Decimal("0.1"), False)
    assert (settings.policy.platforms, settings.web_hosts) == ({"x", "tg"}, {"tool": ("a.fun",)})


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("daily_budgit = 1", "is it 'daily_budget'"),
        ("daily_budget = -1", "not an amount of dollars"),
        ("budget = nan", "not an amount of dollars"),
        ('reuse_days = "soon"', "reuse_days must be a number"),
        ('paid = "maybe"', "paid must be true or false"),
        ("rates = 3", "rates must be a table"),
        ("rates = {telegram = 0}", "rates must be above 0"),
        ("web_hosts = {tools = ['a.fun']}", "'tools' is not one of"),
        ("rates = {telgram = 1}", "'telgram' is not one of"),
        ("prices = {x_tweet = {each = 1}}", "'each' is not one of"),
        ('platforms = ["twitter"]', "'twitter' is not one of"),
        ("x_api_key = 12345", "x_api_key must be text$"),
        ("database = ", "socialrec.toml cannot be read"),
    ],
)
def test_wrong_setting_is_named(write, text, complaint):
    write(text)
    with pytest.raises(SettingsError, match=complaint):
        Catalog(load_settings())


def test_rate_scale_never_reaches_a_real_provider():
    assert Settings(rate_scale=100).speedup == 1


def test_no_secret_is_in_the_repr():
    assert "hunter2" not in repr(Settings(mongo_uri="mongodb://a:hunter2@b", x_api_key="hunter2", api_token="hunter2"))
