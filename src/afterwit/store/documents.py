"""The files of storages that live in the database, and their earlier versions."""

from afterwit.store.database import Store


def read(store: Store, target: str) -> bytes | None:
    content: bytes | None = store.value("documents", "content", target=target)
    return content


def write(store: Store, target: str, content: bytes | None) -> None:
    """Deletes the file if `content` is None."""
    if content is None:
        store.delete("documents", target=target)
    else:
        store.put("documents", {"target": target}, content=content)


def under(store: Store, folder: str) -> list[str]:
    """The files in a folder, as sorted relative paths."""
    query = "SELECT target FROM documents WHERE team = ? AND target >= ? AND target < ?"  # `0` follows `/`
    return sorted(row["target"][len(folder) + 1 :] for row in store.all(query, store.team, f"{folder}/", f"{folder}0"))


def keep_version(store: Store, content_hash: str, content: bytes) -> None:
    store.insert("versions", "DO NOTHING", hash=content_hash, content=content)


def version(store: Store, content_hash: str) -> bytes | None:
    content: bytes | None = store.value("versions", "content", hash=content_hash)
    return content
