"""A repository's branches, commits and trees, and the comparison of two commits."""

import base64
import hashlib
from difflib import SequenceMatcher

from tests.fake_github.routing import Refusal, found, paged, route


def blob_id(content):
    return hashlib.sha1(b"blob %d\0%s" % (len(content), content)).hexdigest()


def _tree_id(commit, folder):
    return hashlib.sha1(f"{commit.sha} {folder}".encode()).hexdigest()


def _commit(repo, name):
    if not repo.commits:
        raise Refusal(409, "Git Repository is empty.")
    return repo.commits.get(repo.heads.get(repo.default_branch if name == "HEAD" else name, name))


def _folders(commit):
    return {path[: end + 1] for path in commit.files for end, letter in enumerate(path) if letter == "/"}


@route("GET", "{repo}/git/ref/heads/{path}", "contents:read")
def get_ref(github, request, path):
    commit, api = found(_commit(request.repo, path)), github.shapes.api(request.repo)
    target = {"type": "commit", "sha": commit.sha, "url": f"{api}/git/commits/{commit.sha}"}
    return {
        "ref": f"refs/heads/{path}",
        "node_id": "REF_1",
        "url": f"{api}/git/refs/heads/{path}",
        "object": target,
    }


@route("GET", "{repo}/git/commits/{sha}", "contents:read")
def get_commit(github, request, sha):
    commit, url = found(_commit(request.repo, sha)), f"{github.shapes.api(request.repo)}/git/commits/{sha}"
    person = {"name": "Example", "email": "dev@example.org", "date": commit.at}
    unsigned = {
        "verified": False,
        "reason": "unsigned",
        "signature": None,
        "payload": None,
        "verified_at": None,
    }
    return {
        "sha": sha,
        "node_id": "C_1",
        "url": url,
        "html_url": url,
        "author": person,
        "committer": person,
        "message": "Change some files",
        "tree": {"sha": _tree_id(commit, ""), "url": url},
        "parents": [{"sha": commit.parent, "url": url, "html_url": url}] if commit.parent else [],
        "verification": unsigned,
    }


@route("GET", "{repo}/git/trees/{name}", "contents:read")
def get_tree(github, request, name):
    """Any value of `recursive` switches it on, even 0. Links and submodules are listed among the files."""
    repo, folder = request.repo, ""
    if (commit := _commit(repo, name)) is None:
        trees = {
            _tree_id(each, f): (each, f) for each in repo.commits.values() for f in {"", *_folders(each)}
        }
        commit, folder = found(trees.get(name))
    items = [
        {"path": f[:-1], "mode": "040000", "type": "tree", "sha": _tree_id(commit, f)}
        for f in _folders(commit)
    ]
    for path, content in commit.files.items():
        mode = repo.modes.get(path, "100644")
        kind = {"type": "commit"} if mode == "160000" else {"type": "blob", "size": len(content)}
        items.append({"path": path, "mode": mode, "sha": blob_id(content), **kind})
    within = [
        item | {"path": item["path"][len(folder) :]} for item in items if item["path"].startswith(folder)
    ]
    shown = [item for item in within if "recursive" in request.query or "/" not in item["path"]]
    shown.sort(key=lambda item: item["path"])
    return {
        "sha": name if folder else commit.sha,
        "url": f"{github.shapes.api(repo)}/git/trees/{name}",
        "tree": shown[: github.max_tree_size],
        "truncated": len(shown) > github.max_tree_size,
    }


@route("GET", "{repo}/git/blobs/{sha}", "contents:read")
def get_blob(github, request, sha):
    every = (content for commit in request.repo.commits.values() for content in commit.files.values())
    content = found(next((each for each in every if blob_id(each) == sha), None))
    encoded = {"content": base64.encodebytes(content).decode(), "encoding": "base64", "size": len(content)}
    return {
        "sha": sha,
        "node_id": "B_1",
        "url": f"{github.shapes.api(request.repo)}/git/blobs/{sha}",
        **encoded,
    }


def _line(repo, commit):
    line = [commit]
    while line[-1].parent:
        line.append(repo.commits[line[-1].parent])
    return line


@route("GET", "{repo}/compare/{span}", "contents:read")
def compare(github, request, span):
    """From where the two parted, as GitHub does. Nothing says that the list of files was cut short."""
    repo = request.repo
    base, head = (_line(repo, found(_commit(repo, name))) for name in span.split("..."))
    if (parting := next((commit for commit in head if commit in base), None)) is None:
        raise Refusal(404, f"No common ancestor between {span.replace('...', ' and ')}.")
    ahead, behind = head.index(parting), base.index(parting)
    status = "diverged" if ahead and behind else "ahead" if ahead else "behind" if behind else "identical"
    files = _changes(parting.files, head[0].files)[: github.max_compared_files]
    url = f"{github.shapes.api(repo)}/compare/{span}"
    rest = dict.fromkeys(["additions", "deletions", "changes"], 1)
    rest |= dict.fromkeys(["blob_url", "raw_url", "contents_url"], url)
    return {
        **dict.fromkeys(["url", "html_url", "permalink_url", "diff_url", "patch_url"], url),
        "base_commit": _listed(github, request, base[0]),
        "merge_base_commit": _listed(github, request, parting),
        "status": status,
        "ahead_by": ahead,
        "behind_by": behind,
        "total_commits": ahead,
        "commits": [
            _listed(github, request, each)
            for each in head[:ahead][::-1][: int(request.query.get("per_page", 250))]
        ],
        "files": [file | rest for file in files],
    }


@route("GET", "{repo}/commits", "contents:read")
def list_commits(github, request):
    """Those of the default branch that change `path`."""
    commit, path, changing = _commit(request.repo, "HEAD"), request.query["path"], []
    while commit:
        parent = request.repo.commits.get(commit.parent)
        changing += [commit] * (commit.files.get(path) != (parent.files.get(path) if parent else None))
        commit = parent
    return paged(github, request, changing, lambda each: _listed(github, request, each))


def _listed(github, request, commit):
    own = get_commit(github, request, commit.sha)
    outer = {name: own[name] for name in ("sha", "node_id", "url", "html_url", "parents")}
    return outer | {
        "comments_url": own["url"],
        "commit": own | {"comment_count": 0},
        "author": None,
        "committer": None,
    }


def _changes(before, after):
    changes = {
        path: {"filename": path, "status": "modified" if path in before else "added", "sha": blob_id(content)}
        for path, content in after.items()
        if before.get(path) != content
    }
    for path in sorted(before.keys() - after.keys()):
        added = (new for new, change in changes.items() if change["status"] == "added")
        likeness = [
            (SequenceMatcher(None, before[path].split(), after[new].split()).ratio(), new) for new in added
        ]
        if likeness and max(likeness)[0] >= 0.5:
            changes[max(likeness)[1]] |= {"status": "renamed", "previous_filename": path}
        else:
            changes[path] = {"filename": path, "status": "removed", "sha": blob_id(before[path])}
    return [changes[path] for path in sorted(changes)]
