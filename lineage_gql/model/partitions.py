"""Names of partitions, which mean the file or table that they are part of."""

import re

_FOLDER = re.compile(r"[A-Za-z_][\w.-]*=[^=]+")
_DATA_FILE = re.compile(r"\.(avro|csv|gz|json|jsonl|orc|parquet|pdf|tsv|txt|xlsx?|xml|zip)$", re.IGNORECASE)
_DECORATOR = re.compile(r"(?<=.)\$(-?\d+|__NULL__|__UNPARTITIONED__)$", re.IGNORECASE)


def without_partition_folders(path: str) -> str:
    """Cut a path's trailing slashes and `key=value` folders, unless nothing would be left."""
    folders = path.split("/")
    while folders and (not folders[-1] or (_FOLDER.fullmatch(folders[-1]) and not _DATA_FILE.search(folders[-1]))):
        folders.pop()
    return "/".join(folders) or path


def without_decorator(table: str) -> str:
    """Cut BigQuery's partition decorator, as in `t$20260101`."""
    return _DECORATOR.sub("", table)


def without_partition(name: str) -> str:
    return without_decorator(without_partition_folders(name))
