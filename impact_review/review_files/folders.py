"""The review files in a repository."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from impact_review.errors import ImpactReviewError
from impact_review.review_files.library import SUFFIXES
from impact_review.text_files import MAX_FILE_BYTES


def review_files_in(paths: Iterable[Path], library: Path) -> list[Path]:
    """A folder stands for the reviews in and under it. Its other YAML files are passed over."""
    found: list[Path] = []
    for path in paths:
        within = list(_reviews_under(path, library)) if path.is_dir() else [path]
        if not within:
            raise ImpactReviewError(
                f"{path} holds no review files. `impact-review init` writes one."
            )
        found += within
    return list(dict.fromkeys(found))


def _reviews_under(folder: Path, library: Path) -> Iterator[Path]:
    for each in sorted(folder.glob("[!.]*")):
        if each.is_dir() and not each.is_symlink() and each.resolve() != library.resolve():
            yield from _reviews_under(each, library)
        elif each.suffix.lower() in SUFFIXES and each.is_file() and _is_a_review(each):
            yield each


def _is_a_review(path: Path) -> bool:
    """By either of two keys, so that one misspelling does not hide it."""
    with path.open("rb") as file:
        # Without their zero bytes, UTF-16 and UTF-32 spell these keys as the rest do.
        start = file.read(MAX_FILE_BYTES).replace(b"\0", b"")
    return bool(re.search(rb"(?im)^[^\w\s#]*(hypothesis|owner)\W?\s*:", start))
