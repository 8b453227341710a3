"""A check's verdict in each format."""

from lineage_gql.check.verdict import Verdict
from lineage_gql.cli.output import Format, diagrams, print_with_warnings
from lineage_gql.cli.output.markdown import LONGEST_COMMENT
from lineage_gql.cli.output.verdicts.comment import verdict_comment
from lineage_gql.cli.output.verdicts.data import verdict_csv, verdict_json
from lineage_gql.cli.output.verdicts.graph import whole_graph
from lineage_gql.cli.output.verdicts.text import verdict_text
from lineage_gql.cli.output.verdicts.wording import all_warnings
from lineage_gql.cli.terminal import json_text


def print_verdict(verdict: Verdict, chosen: Format, max_length: int | None) -> None:
    print_with_warnings([_written_as(verdict, chosen, max_length)], all_warnings(verdict))


def _written_as(verdict: Verdict, chosen: Format, max_length: int | None) -> str:
    match chosen:
        case Format.JSON:
            return json_text(verdict_json(verdict)) + "\n"
        case Format.CSV:
            return verdict_csv(verdict)
        case Format.MARKDOWN:
            return verdict_comment(verdict, max_length or LONGEST_COMMENT)
        case Format.MERMAID:
            return diagrams.as_mermaid(*whole_graph(verdict)) + "\n"
        case Format.DOT:
            return diagrams.as_dot(*whole_graph(verdict)) + "\n"
        case _:
            return verdict_text(verdict)
