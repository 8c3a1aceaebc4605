"""Renders the pictures of the result sheets with LibreOffice and Poppler: ``python docs/pictures.py``.

The sheets are set in Calibri. Where that is missing, install Carlito, which has its widths.
"""

import subprocess
import tempfile
from pathlib import Path

from PIL import Image, ImageChops, ImageOps

import xlscore

DOCS = Path(__file__).parent
POLICY = {
    "base_score": 600,
    "grades": "A:0.02; B:0.04; C:0.08; D:0.16; E:1",
    "rule": ["reject if Age < 21: Under 21", "refer if Amount > 30000: Large loan"],
}
# Each picture's sheets, and how much of their first page it shows.
PICTURES = {
    "result": (["Summary", "Scorecard"], 0.945),
    "contents": (["Contents"], 0.93),
    "summary": (["Summary"], 0.93),
    "validation": (["Validation"], 0.93),
    "scorecard": (["Scorecard"], 0.945),
    "scores": (["Scores"], 0.5),
    "setup": (["Setup"], 0.93),
    "vintage": (["Vintage"], 0.93),
    "screen": (["Screen", "Characteristics"], 0.47),
    "policy": (["Cut-off", "Policy"], 0.93),
}


def first_page(pdf: Path, sheet: str, share: float) -> Image.Image:
    """The top of the first page that has the sheet's name in its footer, without its margins."""
    pages = subprocess.check_output(["pdftotext", "-layout", pdf, "-"], text=True).split("\f")[:-1]
    number = str(
        next(k for k, text in enumerate(pages, 1) if text.strip().split("\n")[-1].split()[0] == sheet)
    )
    subprocess.run(
        ["pdftoppm", "-png", "-r", "110", "-f", number, "-l", number, "-singlefile", pdf, pdf.parent / sheet],
        check=True,
    )
    page = Image.open(pdf.parent / f"{sheet}.png").convert("RGB")
    bottom = int(page.height * share)
    for row in range(bottom, bottom // 2, -1):  # Cut between lines of text.
        if page.crop((0, row, page.width, row + 1)).convert("L").getextrema()[0] > 150:
            bottom = row
            break
    page = page.crop((0, 0, page.width, bottom))
    return ImageOps.expand(page.crop(ImageChops.invert(page).getbbox()), 16, "white")


def joined(pages: list[Image.Image]) -> Image.Image:
    """Tall pages side by side, and wide ones one above the other."""
    along = int(all(page.width > 1.3 * page.height for page in pages))
    size = [max(page.size[axis] for page in pages) for axis in (0, 1)]
    size[along] = sum(page.size[along] for page in pages)
    picture, corner = Image.new("RGB", (size[0], size[1]), "white"), [0, 0]
    for page in pages:
        picture.paste(page, (corner[0], corner[1]))
        corner[along] += page.size[along]
    return picture


def main(folder: Path) -> None:
    book = DOCS.parent / "workbooks" / "loan_book.xlsx"
    xlscore.vintage(book, folder / "book.xlsx", history="History", bad_if="[Days past due] >= 90")
    xlscore.fit_workbook(folder / "book.xlsx", folder / "result.xlsx", **POLICY)
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    subprocess.run(
        ["soffice", profile, "--headless", "--convert-to", "pdf", "result.xlsx"], cwd=folder, check=True
    )
    for name, (sheets, share) in PICTURES.items():
        picture = joined([first_page(folder / "result.pdf", sheet, share) for sheet in sheets])
        picture.quantize(96).save(DOCS / "images" / f"{name}.png", optimize=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
