"""Make the README's animation of next edits, from the real VS Code, server and model."""

import io
import os
import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1]))

from PIL import Image
from playwright.sync_api import expect

from support.programs import CHECKOUT
from support.vscode import vscode
from support.workspaces import write

FILES = """
    #- prices.py
    def with_tax(amount, rate=0.2):
        tax = round(amount * rate)
        return amount + tax
    #- basket.py
    from prices import with_tax


    def basket_total(items):
        return sum(with_tax(amount=item.price) for item in items)
    #- invoice.py
    import prices


    def invoice_line(name, amount):
        return name, prices.with_tax(amount=amount, rate=0.05)
"""
SETTINGS = {
    "moorline.eagerness": 0,  # ghost text would come first
    "workbench.activityBar.location": "hidden",
    "workbench.layoutControl.enabled": False,
    "window.commandCenter": False,
    "breadcrumbs.enabled": False,
    "editor.cursorBlinking": "solid",
    "editor.fontSize": 15,
}
# What is on the screen before each Tab.
STEPS = (
    "round(amount«cents»",
    "return amount«cents»",
    "at basket.py",
    "«cents»=item",
    "at invoice.py",
    "«cents»=amount",
)

with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
    os.environ["MOORLINE_INDEX_DIR"] = f"{scratch}/index"
    root, frames, milliseconds = Path(scratch).resolve() / "shop", [], []
    write(root, FILES)
    with vscode(root, Path(scratch) / "code", (920, 270), **SETTINGS) as code:

        def hold(time):
            frames.append(Image.open(io.BytesIO(code.page.screenshot())).convert("RGB"))
            milliseconds.append(time)

        expect(code.status).to_contain_text("ready", timeout=300_000)
        code.press("Control+B")
        code.open("prices.py")
        code.press("Control+Home", *["Control+ArrowRight"] * 2, "ArrowRight", "Control+Shift+ArrowRight")
        hold(1_200)
        for letter in "cents":
            code.keys.type(letter)
            hold(140)
        for shown in STEPS:
            code.draws(shown)
            hold(1_300)
            code.press("Tab")
        code.draws("(cents=amount")
        hold(2_000)
    frames[0].save(
        CHECKOUT / "docs/next-edit.gif", save_all=True, append_images=frames[1:], duration=milliseconds, loop=0
    )
