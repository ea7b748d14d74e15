"""Fetching a corpus from a URL or from the Hugging Face Hub."""

from collections.abc import Iterator
from urllib.parse import urlsplit

from hf_poet.corpus.limits import check_size
from hf_poet.corpus.tables import Cells
from hf_poet.errors import PoetError

TIMEOUT_SECONDS = 30


def shown_url(url: str) -> str:
    """Without its password and query, which may be secrets."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def download(url: str) -> tuple[bytes, str]:
    """The body, and its media type."""
    import httpx2

    source = shown_url(url)
    body = bytearray()
    try:
        with httpx2.stream("GET", url, follow_redirects=True, timeout=TIMEOUT_SECONDS) as response:
            if not response.is_success:
                raise PoetError(f"{source} answered {response.status_code}; check the address, or give a saved file.")
            check_size(int(response.headers.get("content-length", 0)), source)
            for chunk in response.iter_bytes():
                body += chunk
                check_size(len(body), source)
            return bytes(body), response.headers.get("content-type", "").partition(";")[0].strip()
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise PoetError(
            f"{source} could not be downloaded ({type(error).__name__}); check the connection, or give a saved file."
        ) from None


def hub_rows(dataset_id: str) -> Iterator[Cells]:
    """The training split, or else the first. It is streamed, so that a huge one is refused at the limit."""
    import datasets

    size = 0
    try:
        splits = datasets.load_dataset(dataset_id, streaming=True)
        rows = splits["train" if "train" in splits else next(iter(splits))]
        classes = {name: kind for name, kind in (rows.features or {}).items() if isinstance(kind, datasets.ClassLabel)}
        for number, cells in enumerate(rows, 1):
            size += len(str(cells).encode())
            check_size(size, dataset_id)
            for name, kind in classes.items():
                cells[name] = None if cells[name] in (None, -1) else kind.int2str(cells[name])
            yield "row", number, cells
    except PoetError:
        raise
    except Exception as error:  # datasets passes on the errors of many libraries, with no common base.
        cause = str(error).strip().partition("\n")[0].rstrip(".")[:200] or type(error).__name__
        raise PoetError(
            f"{dataset_id}: no such file, and it could not be read as a Hub dataset ({cause}); "
            "check the name, or download the dataset's file and give that."
        ) from None
