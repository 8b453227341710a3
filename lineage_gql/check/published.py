"""A check's answer as a server takes it from a command: the parts of its JSON that a page or a notice shows."""

from typing import Literal

import orjson
from typing_extensions import TypedDict

from lineage_gql.errors import within
from lineage_gql.model.masking import masked
from lineage_gql.model.text import parse_json
from lineage_gql.model.validation import Text, validated

Rating = Literal["BREAKING", "AFFECTED", "POSSIBLE"]


class _Change(TypedDict):
    name: Text
    kind: Text
    column: Text | None
    detail: Text | None
    file: Text | None
    accepted: bool


class _OwnChange(_Change):
    summary: Text


class _Asset(TypedDict):
    objectId: Text
    objectType: Text
    name: Text
    mcon: Text | None
    severity: Rating
    reason: Text
    owners: list[Text]
    file: Text | None
    url: Text | None
    dashboards: list[Text]
    changes: list[_Change]
    changeCount: int
    accepted: bool


class _Test(TypedDict):
    name: Text
    reason: Text
    asset: Text
    owners: list[Text]
    file: Text | None
    accepted: bool


class _Obstacle(TypedDict):
    reason: Text
    file: Text | None
    changes: list[_Change]
    accepted: bool


class _Flow(TypedDict):
    tag: Text
    changes: list[_Change]
    summary: Text
    asset: Text
    owners: list[Text]
    file: Text | None
    accepted: bool


class Answer(TypedDict):
    headline: Text
    changes: list[_OwnChange]
    assets: list[_Asset]
    tests: list[_Test]
    unjudged: list[_Obstacle]
    refusals: list[_Obstacle]
    flows: list[_Flow]
    toAccept: list[Text]
    rebuildCommand: Text
    warnings: list[Text]


def read_answer(text: str) -> tuple[Answer, str]:
    """Return the answer without secrets, and that as JSON again."""
    given = parse_json(text, "answer")
    with within("answer"):
        answer: Answer = masked(validated(Answer, given))
    return answer, orjson.dumps(answer).decode()
