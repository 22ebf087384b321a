"""What editors of the VS Code family share: their folders, and how they spell a path."""

import os
import re
import sys
from pathlib import Path
from urllib.parse import unquote

from afterwit.hosts.documents import document_of

_URI = re.compile(r"[a-z][\w+-]+://[^/]*(?:/(?=[A-Za-z](?::|%3A)))?([^#]*)")


def user_folder(editor: str) -> Path:
    if sys.platform == "win32":
        return Path(os.environ.get("APPDATA") or Path.home() / "AppData" / "Roaming", editor, "User")
    if sys.platform == "darwin":
        return Path.home() / "Library" / "Application Support" / editor / "User"
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", editor, "User")


def workspace_of(storage: Path) -> str:
    """The folder that this one, in `workspaceStorage`, is kept for."""
    workspace = document_of(storage / "workspace.json")
    return path_of(workspace.get("folder")) or path_of(workspace.get("workspace")).rpartition("/")[0]


def path_of(uri: object) -> str:
    """`file:///c%3A/my%20app` gives `c:/my app`. An editor also stores a URI as an object."""
    if isinstance(uri, dict):
        return str(uri.get("fsPath") or re.sub(r"^/(?=[A-Za-z]:)", "", str(uri.get("path") or "")))
    if not isinstance(uri, str):
        return ""
    return unquote(found[1]) if (found := _URI.match(uri)) else uri
