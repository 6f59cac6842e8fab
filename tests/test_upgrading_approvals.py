"""Settings that kept approvals in each feature's own section open with the same approvals, and no more."""

import pytest

from memlens.store.errors import UsageError
from memlens.store.home import Home
from memlens.store.settings.declared import Remote, Settings
from memlens.store.settings.file import forget_corpus, load_settings, remember_corpora

OLD = """\
[embedding]
approved_corpora = ["*"]  # Our own server.

[audit]
remote_corpora = ["a"]
remote_cases = "all"
denylist = ["Oldco"]

[claims]
remote_corpora = ["b"]
remote_cases = "abstained"

[responses]
remote_corpora = ["c"]
remote_senders = ["ana"]
senders = ["ben"]

[people]
remote_corpora = ["d"]
remote_cases = "all"

[topics]
remote_corpora = ["e"]
"""
SAME = Remote(
    audit=["a"],
    claims=["b"],
    responses=["c"],
    people=["d"],
    topics=["e"],
    embedding=["*"],
    senders=["ana"],
    every_case=["audit", "people"],
)


@pytest.fixture
def home(tmp_path):
    home = Home.locate(tmp_path / "home")
    home.create()
    return home


def opened(home, text):
    home.settings.write_text(text)
    return load_settings(home)


def test_each_approval_moves_to_its_own_feature(home):
    settings = opened(home, OLD)
    assert settings.remote == SAME and home.settings.read_text() == OLD
    assert (settings.audit.denylist, settings.responses.senders) == (["Oldco"], ["ben"])


@pytest.mark.parametrize("text", ['[audit]\nsecond_opinion_corpora = ["*"]', "[claims]"])
def test_what_is_retired_approves_nothing(home, text):
    assert opened(home, text) == Settings()


def test_an_old_key_never_widens_a_new_one(home):
    settings = opened(home, OLD + '[remote]\naudit = []\nembedding = ["a"]\nevery_case = []\n')
    assert settings.remote == SAME.model_copy(update={"audit": [], "embedding": ["a"], "every_case": []})


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ('[audit]\nremote_corpora = "*"', "remote.audit"),
        ('[audit]\nremote_cases = "some"', "audit.remote_cases"),
        ('[topics]\nremote_cases = "all"', "topics.remote_cases"),
        ('[claims]\nremote_corpus = ["*"]', "claims"),
        ('remote = 1\n[audit]\nremote_corpora = ["*"]', "remote"),
        ('[remote]\nevery_case = ["topics"]', "remote.every_case"),
    ],
)
def test_a_bad_approval_is_refused(home, text, named):
    with pytest.raises(UsageError, match=f"setting '?{named}"):
        opened(home, text)


def test_adding_and_removing_a_corpus_keeps_the_old_lines(home, tmp_path):
    opened(home, OLD)
    remember_corpora(home, [tmp_path / "notes"])
    assert list(load_settings(home).corpora) == ["notes"] and load_settings(home).remote == SAME
    forget_corpus(home, "notes")
    assert load_settings(home).remote == SAME and OLD in home.settings.read_text()
