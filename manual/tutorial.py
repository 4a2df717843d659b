"""`python -m manual.tutorial` runs the tutorial, and writes its output and pictures into it."""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"
PICTURES = {"first/learning_curve.png": "tutorial_curve", "study/history.png": "tutorial_search"}
STEP = r"(?P<block>```sh\n(?P<commands>[^`]*)```\n)(?P<output>\n```text\n[^`]*```\n)?"


def main() -> None:
    text = (DOCS / "tutorial.md").read_text(encoding="utf-8")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        source = re.findall(r"```python\n([^`]*)```", text)[0]
        (folder / "room.py").write_text(source, encoding="utf-8")

        def with_output(step: re.Match[str]) -> str:
            """That of the block's last command."""
            for command in step["commands"].replace("\\\n", "").splitlines():
                printed = subprocess.check_output(command, shell=True, cwd=folder, text=True)
            shown = printed.replace(f"{folder}/", "").strip("\n")
            return step["block"] + (f"\n```text\n{shown}\n```\n" if step["output"] else "")

        (DOCS / "tutorial.md").write_text(re.sub(STEP, with_output, text), encoding="utf-8")
        for made, picture in PICTURES.items():
            shutil.copy(folder / made, DOCS / "pictures" / f"{picture}.png")


if __name__ == "__main__":
    main()
