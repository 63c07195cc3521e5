"""Commands on the graph: graph and relate."""

import click

from cortex_client import graph_text
from cortex_client.cli.options import ID, id_argument, json_option
from cortex_client.cli.output import report
from cortex_client.connection import Client
from cortex_client.protocol import GetGraph, Relate


@click.command(epilog="Example: cortexctl graph 12 --depth 2 --mermaid")
@id_argument
@click.option("--depth", default=2, type=click.IntRange(1, 10), help="How many links away; 2 unless given.")
@click.option("--mermaid", is_flag=True, help="Print a Mermaid flowchart, not a tree.")
@json_option
def graph(id: int, depth: int, mermaid: bool, as_json: bool) -> None:
    """Show what an observation is linked to, by edges and by what both mention."""
    found = Client().call(GetGraph(id, depth))
    report(found, "\n".join((graph_text.mermaid if mermaid else graph_text.tree)(found)), as_json)


@click.command(epilog="Example: cortexctl relate 12 supersedes 7")
@click.argument("from_id", type=ID)
@click.argument("relation")
@click.argument("to_id", type=ID)
@click.option("--reason", default="", help="Why.")
@click.option("--withdraw", is_flag=True, help="End this link.")
@json_option
def relate(from_id: int, relation: str, to_id: int, reason: str, withdraw: bool, as_json: bool) -> None:
    """Link two observations. RELATION is references, relates_to, follows, supersedes or contradicts."""
    edge = Client().call(Relate(from_id, to_id, relation, reasoning=reason, withdraw=withdraw))
    report(edge, f"#{edge.from_id} {'no longer ' * withdraw}{edge.relation_type} #{edge.to_id}.", as_json)
