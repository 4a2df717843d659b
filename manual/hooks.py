"""MkDocs calls this to add the pages that are not files of docs/."""

import sys
from pathlib import Path
from typing import Any

from mkdocs.structure.files import File

ROOT = Path(__file__).parents[1]


def on_files(files: Any, config: Any) -> Any:
    sys.path.append(str(ROOT))  # MkDocs loads this file by its path, outside any package
    from manual.keys import key_pages
    from manual.names import commands_page, names_page

    readme = (ROOT / "README.md").read_text(encoding="utf-8").replace("](docs/", "](")
    files.append(File.generated(config, "index.md", content=readme))
    for name, text in (key_pages() | {"names": names_page(), "commands": commands_page()}).items():
        files.append(File.generated(config, f"reference/{name}.md", content=text))
    return files
