"""What runs of earlier formats lack, filled in as they are opened. Their files never change."""

from typing import Any


def upgrade(version: int, contents: dict[str, Any], phenotype: list[dict[str, Any]]) -> None:
    """Bring the two JSON files of a store up to the current format, in place."""
    if version < 2:
        contents["steps"] = {}
        for column in phenotype:
            column.setdefault("derived", " (supervised)" in column["name"])
