"""`prunus decide`."""

from typing import TYPE_CHECKING, Any

import click

from prunus.cli import arguments
from prunus.cli.console import check_outputs, say
from prunus.cli.flags import costs_of, flag_for

if TYPE_CHECKING:
    from prunus.model.fitted import Model

_MOST_GROUPS, _MOST_LEVELS = 20, 6


@click.command()
@arguments.model_file
@click.option("--threshold", type=float, metavar="N", help="Answer the event from this chance up.")
@click.option(
    "--top",
    type=float,
    metavar="N",
    help="Answer it for the best groups (with adjustments, rows) within this share of rows.",
)
@flag_for("costs")
@click.option(
    "--profit",
    "profits",
    type=(str, str, float),
    multiple=True,
    metavar="ACTUAL ANSWER AMOUNT",
    help="What an answer earns, or under 0 loses; others are 0. Repeatable.",
)
@flag_for("event_class")
@arguments.output("Save the model with its decision here; it may be MODEL itself.")
def decide(model_path: str, output: str | None, costs: Any, profits: Any, **given: Any) -> None:
    """Change a saved tree's answers, with no refit."""
    from prunus.cli.summary import commands_for, show_changed
    from prunus.model.loading import load_model
    from prunus.model.saving import write_model
    from prunus.predicting import deciding
    from prunus.pruning.resize import sizes_of

    check_outputs([output], [])
    given |= {"costs": costs_of(costs), "profits": costs_of(profits)}
    model = deciding.decide(load_model(model_path), **given)
    if output:
        write_model(model, sizes_of(model), output)
    notes = deciding.decision_notes(model, commands_for(output).resize)
    if given["top"] is not None and not model.adjusted:  # which picks rows, and no groups
        _show_picked(model, given["top"])
    show_changed(model, model_path, output, notes, "Warning")


def _show_picked(model: "Model", budget: float) -> None:
    """List the groups that a budget picks, best first, each with its conditions."""
    from prunus.predicting.budget import Steps
    from prunus.predicting.deciding import budget_summary
    from prunus.views.conditions import leaf_rules
    from prunus.views.words import phrases

    if not (summary := budget_summary(model)):
        return
    steps = Steps.of(model)
    picked = steps.picked(steps.within(budget))
    rules = {model.node_numbers[node]: rule for node, rule in leaf_rules(model).items()}
    say(summary[0])
    for number in picked[:_MOST_GROUPS]:
        who = "; ".join(phrases.brief(x, _MOST_LEVELS) for x in rules[number].values())
        say(f"  [{number}] {who or 'all rows'}")
    if len(picked) > _MOST_GROUPS:
        say(f"  and {len(picked) - _MOST_GROUPS:,} more, which `prunus show --rules` lists")
    say()
