import shutil
import time

import pytest

from afterwit.config import AgentSettings
from afterwit.config.sections import AssetSettings
from afterwit.errors import RefusedError
from afterwit.gate import undo
from afterwit.gate.changes import USER, Caller
from afterwit.gate.formats import skillfile
from afterwit.skills import catalog, indexing, keeper, skills, storages
from tests.support.changes import new_skill
from tests.support.findings import write


@pytest.fixture
def many(store, home):
    storages.create(store, "many", folder=home / "many")
    names = [f"task-{number:02}" for number in range(30)]
    write(home / "many", {f"{n}/SKILL.md": skillfile.render(n, f"Use for the chore called {n}.", "Do.") for n in names})
    return names


def names_of(found):
    return [skill.name for skill in found]


@pytest.mark.parametrize("kind", ["folder", "database"])
def test_search_ranks_the_name_above_the_description_above_the_body(store, kind):
    storages.create(store, "team", kind)
    new_skill(store, USER, "cleanup", body="Then deploy. " * 50, storage="team")
    new_skill(store, USER, "ship", "Use before a deployment of the café.", storage="team")
    new_skill(store, USER, "deploying", storage="team")
    new_skill(store, USER, "pre-commit", "提交之前", storage="team")
    assert names_of(catalog.search(store, USER, "deploys")) == ["deploying", "ship", "cleanup"]
    for query, name in (('pre-commit" OR *', "pre-commit"), ("CAFE", "ship"), ("提交", "pre-commit")):
        assert names_of(catalog.search(store, USER, query)) == [name]
    assert catalog.search(store, USER, "%'\0") == []


@pytest.mark.parametrize("kind", ["folder", "database"])
def test_a_storage_that_is_removed_and_made_again_still_has_its_archive(store, kind):
    storages.create(store, "team", kind)
    new_skill(store, USER, "ship", storage="team")
    skills.manage(store, USER, "delete", "ship")
    storages.remove(store, "team")
    assert catalog.every(store, USER, state="all") == []
    storages.create(store, "team", kind)
    assert names_of(catalog.every(store, USER, state="archived")) == ["ship"]
    skills.restore(store, USER, "ship")
    assert "How to ship." in skills.view(store, USER, "ship").text


def test_search_gives_ten_and_at_most_twenty(store, many):
    assert [len(catalog.search(store, USER, "chore", *limit)) for limit in ((), (3,), (99,))] == [10, 3, 20]


def test_pages_cover_every_skill_once(store, many):
    first = catalog.page(store, USER, limit=20)
    assert names_of(first + catalog.page(store, USER, after=first[-1].id)) == many


def test_edits_by_hand_are_seen(store, many, home):
    assert catalog.count(store, USER) == 30
    shutil.rmtree(home / "many" / "task-00")
    write(home / "many", {"task-01/SKILL.md": skillfile.render("task-01", "About zebras.", "Do.")})
    assert (catalog.count(store, USER), names_of(catalog.search(store, USER, "zebra"))) == (29, ["task-01"])


def test_among_many_skills_a_new_folder_is_seen_at_once_and_an_edit_soon(store, many, home, monkeypatch):
    monkeypatch.setattr(indexing, "MANY_SKILLS", 10)
    assert catalog.count(store, USER) == 30
    shutil.rmtree(home / "many" / "task-00")
    assert catalog.count(store, USER) == 29
    write(home / "many", {"task-01/SKILL.md": skillfile.render("task-01", "About zebras.", "Do.")})
    later = time.monotonic() + indexing.RESCAN_SECONDS
    monkeypatch.setattr(time, "monotonic", lambda: later)
    assert names_of(catalog.search(store, USER, "zebra")) == ["task-01"]


def test_the_index_drops_descriptions_before_names_and_keeps_its_budget(store, many):
    assert catalog.count(store, USER) == len(many)
    skills.view(store, USER, "task-17")

    def index(tokens):
        settings = AgentSettings(storages=("many",), assets=AssetSettings(index_tokens=tokens))
        text = catalog.index(store, Caller("agent", settings, "support"))
        assert len(text) <= tokens * catalog.BYTES_PER_TOKEN
        return text

    assert index(2000).count("Use for") == 30
    assert all(name in index(85) for name in many)
    assert [line for line in index(85).split("\n") if ":" in line] == ["- task-17: Use for the chore called task-17."]
    assert index(12) == "- task-17\n(29 more: search to find them)"
    assert index(1) == ""


@pytest.mark.parametrize(
    ("body", "query"),
    [
        ("Clear the cookies.", "cookie"),
        ("It must be verified.", "verify"),
        ("先检查父进程watchdog的日志。", "watchdog"),
        ("先检查父进程watchdog的日志。", "日志"),
        ("先算税。", "税"),
        ("ตรวจสอบใบเสร็จก่อนคืนเงินให้ลูกค้า", "ใบเสร็จ"),
        ("데이터베이스를 백업한다.", "백업"),
    ],
)
def test_search_finds_a_word_by_its_stem_and_in_text_without_spaces(store, body, query):
    new_skill(store, USER, "wanted", body=body)
    new_skill(store, USER, "other", body="Restart it. 重新启动。เริ่มใหม่")
    assert names_of(catalog.search(store, USER, query)) == ["wanted"]


@pytest.mark.parametrize("kind", ["folder", "database"])
def test_an_index_that_a_migration_emptied_is_filled_again_and_nothing_else_changes(store, kind):
    storages.create(store, "team", kind)
    new_skill(store, USER, "login", body="Clear the cookies.", storage="team")
    store.execute("UPDATE skills SET state = 'stale', touched = 1")
    store.execute("DELETE FROM skill_terms")
    before = catalog.every(store, USER)
    assert catalog.search(store, USER, "cookie") == before == catalog.every(store, USER)


@pytest.fixture
def categories(store, home):
    storages.create(store, "shop", folder=home / "shop")
    paths = ["ops/deploy", "ops/db/backup", "ops/lint", "web/lint", "ops/deploy/references/inner", ".git/hidden"]
    write(home / "shop", {f"{path}/SKILL.md": skillfile.render(path.split("/")[-1], "Use it.", path) for path in paths})
    return home / "shop"


def test_skills_in_category_folders_are_listed_found_and_edited_where_they_lie(store, categories):
    assert names_of(catalog.every(store, USER)) == ["backup", "deploy", "ops-lint", "web-lint"]
    assert names_of(catalog.search(store, USER, "db")) == ["backup"]
    skills.manage(store, USER, "patch", "web-lint", old="web/lint", new="Run it.")
    assert "Run it." in (categories / "web/lint/SKILL.md").read_text()
    for name, cause in (("deploy", "exists"), ("ops", "category")):
        with pytest.raises(RefusedError, match=cause):
            new_skill(store, USER, name, storage="shop")


def test_an_archived_skill_goes_back_to_its_category_by_undo(store, categories):
    archived = skills.manage(store, USER, "delete", "backup")
    assert catalog.find(store, USER, "backup").state == "archived"
    undo.undo(store, archived.change.id, keeper=keeper)
    assert skills.view(store, USER, "backup").folder == str(categories / "ops/db/backup")
