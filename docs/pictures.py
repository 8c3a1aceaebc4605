"""Renders the pictures of the result sheets with LibreOffice and Poppler: ``python docs/pictures.py``."""

import subprocess
import tempfile
from pathlib import Path

from PIL import Image, ImageChops, ImageOps

import xlscore

DOCS = Path(__file__).parent
PICTURES = {
    "result": ["Summary", "Scorecard"],
    "summary": ["Summary"],
    "scorecard": ["Scorecard"],
    "scores": ["Scores"],
    "validation": ["Cut-off", "Validation"],
    "setup": ["Setup"],
}
HEIGHTS = {"result": 0.542, "scorecard": 0.5, "scores": 0.5}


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
    page = page.crop((0, 0, page.width, int(page.height * share)))
    return ImageOps.expand(page.crop(ImageChops.invert(page).getbbox()), 16, "white")


def main(folder: Path) -> None:
    xlscore.fit_workbook(DOCS.parent / "workbooks" / "german_credit.xlsx", folder / "result.xlsx")
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    subprocess.run(
        ["soffice", profile, "--headless", "--convert-to", "pdf", "result.xlsx"], cwd=folder, check=True
    )
    for name, sheets in PICTURES.items():
        pages = [first_page(folder / "result.pdf", sheet, HEIGHTS.get(name, 0.93)) for sheet in sheets]
        picture = Image.new(
            "RGB", (sum(page.width for page in pages), max(page.height for page in pages)), "white"
        )
        for k, page in enumerate(pages):
            picture.paste(page, (sum(before.width for before in pages[:k]), 0))
        picture.quantize(96).save(DOCS / "images" / f"{name}.png", optimize=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
