"""Lets a person edit a text in their own editor."""

import os
import shlex
import subprocess
import tempfile
from pathlib import Path

from afterwit.errors import AfterwitError
from afterwit.files import read_text


def edited(text: str, name: str = "wording.md") -> str:
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or ("notepad" if os.name == "nt" else "vi")
    with tempfile.TemporaryDirectory(prefix="afterwit-") as folder:
        path = Path(folder, name)
        path.write_bytes(text.encode(errors="replace"))
        try:
            words = [word.strip('"') for word in shlex.split(editor, posix=os.name != "nt")]
            subprocess.run([*words, str(path)], check=True)
        except (OSError, ValueError) as error:
            raise AfterwitError(f"Cannot start the editor `{editor}`: {error}. Set EDITOR.") from error
        except subprocess.CalledProcessError as error:
            raise AfterwitError(f"The editor ended with status {error.returncode}, so its text is not used.") from error
        return read_text(path)
