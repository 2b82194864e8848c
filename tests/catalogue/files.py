"""Small collections on disk."""

import io

import numpy as np
import openpyxl
from PIL import Image

from gdask.catalogue.settings import CollectionSettings
from gdask.catalogue.sources.reader import read_source


def picture(height=48, width=64, seed=0):
    return np.random.default_rng(seed).integers(0, 256, (height, width, 3), np.uint8)


def encoded(pixels, kind="PNG", **options):
    file = io.BytesIO()
    (pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)).save(file, kind, **options)
    return file.getvalue()


def touch(folder, *names):
    """Listing reads no photograph, so empty files will do."""
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return folder


def save(path, text, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path


def save_workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, sheet_rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in sheet_rows:
            sheet.append(row)
    book.save(path)
    return path


def read(source, **settings):
    return read_source(str(source), CollectionSettings(**settings))


def column(catalogue, name):
    return (catalogue.images if name in catalogue.images else catalogue.metadata)[name].tolist()


def rows(catalogue, *columns):
    return list(zip(*(column(catalogue, name) for name in columns), strict=True))
