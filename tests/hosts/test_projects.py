import pytest

from afterwit.deliver.checkouts import root_of
from afterwit.hosts.projects import normalise_remote, place_of, project_at, reconcile
from afterwit.session import Project


def roots(*folders):
    places = [place_of(str(folder)) for folder in folders]
    return [reconcile(places)[place].project.root for place in places]


@pytest.mark.parametrize(
    "url",
    [
        "git@example.com:Team/shop.git",
        "https://example.com/team/shop/",
        "https://me:word@example.com/team/shop.git",
        "ssh://git@example.com:22/team/shop",
    ],
)
def test_a_remote_has_one_spelling_and_no_login(url):
    assert normalise_remote(url) == "example.com/team/shop"


@pytest.mark.parametrize("url", ["../shop", "/srv/shop.git", "C:\\repos\\shop", ""])
def test_a_local_path_is_no_remote(url):
    assert normalise_remote(url) == ""


def test_subfolders_and_worktrees_belong_to_their_repository(project, home):
    (project / ".git/config").write_text('[core]\n[remote "origin"]\n\turl = git@example.com:team/shop.git\n')
    (home / "hotfix").mkdir()
    (home / "hotfix/.git").write_text(f"gitdir: {project}/.git/worktrees/hotfix\n")
    found = {project_at(folder) for folder in (project, project / "web/gone", home / "hotfix")}
    assert found == {Project(str(project), "example.com/team/shop")}


def test_a_deleted_worktree_that_git_remembers_belongs_to_its_repository(project, home):
    (project / ".git/worktrees/hotfix").mkdir(parents=True)
    (project / ".git/worktrees/hotfix/gitdir").write_text(f"{home}/hotfix/.git\n")
    assert roots(project, home / "hotfix/web") == [str(project)] * 2


@pytest.mark.parametrize(
    "folder",
    [
        "/Users/ada/shop/web/src",
        "/Users/ada/shop/.worktrees/3",
        "/Users/ada/shop/.claude/worktrees/fix/web",
        "/Users/ada/shop-worktrees/fix",
        "/Users/ada/.codex/worktrees/1a2b/shop",
        "/Users/ada/.warp/worktrees/shop/feat/audio",
        "/Users/ada/shop/.anytool/worktrees/fix",
    ],
)
def test_folders_that_are_gone_fold_by_their_names(folder):
    assert roots("/Users/ada/shop", folder) == ["/Users/ada/shop"] * 2


def test_a_home_or_a_shelf_of_repositories_swallows_none_of_them():
    folders = ["/Users/ada", "/Users/ada/code", "/Users/ada/code/shop", "/Users/ada/code/shop2"]
    assert roots(*folders) == folders


def test_a_windows_folder_is_taken_as_it_was_recorded():
    assert roots("C:\\Users\\a.b\\My App", "c:\\Users\\a.b\\My App\\web\\") == ["C:\\Users\\a.b\\My App"] * 2


def test_a_git_folder_where_anyone_may_write_joins_no_projects(tmp_path):
    (shared := tmp_path / "scratch").joinpath(".git").mkdir(parents=True)
    shared.chmod(0o1777)
    folders = [shared / "shop", shared / "blog"]
    for folder in folders:
        folder.mkdir()
    assert roots(*folders) == [root_of(str(folder))[0] for folder in folders] == list(map(str, folders))
