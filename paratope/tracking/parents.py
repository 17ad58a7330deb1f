"""What a search's parent run holds: its winner, with the test score and the model."""

import math
import time

from paratope.records import Standing, StudyRecord, Trial, Winner
from paratope.tracking.contents import (
    Contents,
    dataset_of,
    files_of,
    in_brief,
    milliseconds,
    params_of,
    points,
    tags_of,
)
from paratope.tracking.ledger import REPORT_FILE, has_failed
from paratope.tracking.model_folder import model_folder_files
from paratope.tracking.names import DESCRIPTION, ROLE, as_code, as_text
from paratope.tracking.store import StudyStore
from paratope.tracking.tables import front_table

MODEL_FOLDER = "model/"
_PREVIEW_ROWS = 1000


def of_search(store: StudyStore, study: StudyRecord, standing: Standing, front: list[Trial]) -> Contents:
    search, winner = standing.search, standing.winner
    first = store.trial(search.id, 0)
    last = store.trial(search.id, store.next_number(search.id) - 1)
    run = Contents(
        name=f"{search.algorithm} on {search.dataset}" + (" (retired)" if search.retired else ""),
        started=milliseconds(first.started if first else time.time()),
        ended=milliseconds(last.finished if last else time.time()),
        status=_status(standing),
        dataset=dataset_of(study, search),
        tags=tags_of(search) | {f"version.{name}": version for name, version in study.versions.items()},
    )
    run.tags |= {
        ROLE: "retired search" if search.retired else "search",
        DESCRIPTION: as_text(summary(study, standing)),
        "caveat": study.datasets[search.dataset].caveat,
        "recommended": "true" if winner and winner.recommended and not search.retired else None,
        "problem": as_text(winner.problem) if winner and winner.problem else None,
    }
    if (report := store.folder / REPORT_FILE).exists():
        run.files[REPORT_FILE] = report.read_bytes()
    if winner is None:
        return run

    run.params = params_of(winner.params)
    run.metrics = [point for point in points(_scores(winner), "") if math.isfinite(point[2])]
    run.files |= files_of(store.winner_evidence(winner), "Test rows", _PREVIEW_ROWS)
    if search.is_ensemble:
        run.tags["parameters"] = _members_in_brief(winner)
    else:
        run.tags |= {"parameters": in_brief(winner.params), "paratope.best_trial": str(winner.trial)}
    if model := store.model_files(winner):
        run.files |= {MODEL_FOLDER + name: content for name, content in model_folder_files(model).items()}
    if front:
        run.tags["paratope.pareto_front"] = as_text([trial.number for trial in front])
        run.files["pareto_front.csv"] = front_table(study, front)
    return run


def summary(study: StudyRecord, standing: Standing) -> str:
    """In Markdown."""
    search, winner, data = standing.search, standing.winner, study.datasets[standing.search.dataset]
    size = f"{data.rows:,} rows, {len(data.features):,} features"
    lines = [f"{as_code(search.algorithm)} on {as_code(search.dataset)} ({size}).", ""]
    if search.retired:
        lines.append(f"- **No longer part of the study**: {as_code(search.retired)}")
    if data.caveat:
        lines.append(f"- **Do not quote these scores**: {as_code(data.caveat)}")
    if winner:
        lines += _about(winner, study.score_name)
    elif has_failed(standing):
        lines.append("- No trial is complete. Each trial's run gives its reason.")
    elif not search.retired:
        lines.append("- The search has not ended. Any scores here are from before it was extended.")
    if others := [f"{count:,} {state}" for state, count in standing.counts.items() if state != "complete"]:
        lines.append(f"- Trials not complete: {', '.join(others)}.")
    return "\n".join(lines)


def _about(winner: Winner, score_name: str) -> list[str]:
    lines = []
    if winner.recommended:
        lines.append("- **Recommended** for this data set.")
    if winner.problem:
        lines.append(f"- **Problem**: {as_code(winner.problem)}")
    if winner.test_score is None:
        lines.append("- **No test score.**")
    else:
        interval = " (95% interval {:.4g} to {:.4g})".format(*winner.test_interval) if winner.test_interval else ""
        lines.append(f"- **Test score: {winner.test_score:.4g}**{interval}, {as_code(score_name)} on the test rows.")
    if winner.baseline is not None:
        lines.append(f"- Always guessing the largest class scores {winner.baseline:.4g}.")
    lines += [f"- {as_code(note)}" for note in winner.notes]
    if winner.looks > 1:
        lines.append(f"- This test has been looked at {winner.looks} times.")
    lines.append(f"- Search score: {winner.search_score:.4g}. The winner was chosen by it, so it is optimistic.")
    if winner.trial is not None:
        lines.append(f"- The winner is trial {winner.trial}, of {winner.trials_seen:,}.")
    return lines


def _scores(winner: Winner) -> dict[str, float]:
    scores = {"search_score": winner.search_score}
    if winner.test_score is not None:
        scores["test_score"] = winner.test_score
    if winner.test_interval:
        scores["test_score_low"], scores["test_score_high"] = winner.test_interval
    scores |= {f"test.{name}": value for name, value in winner.test_metrics.items()}
    return scores | {f"model.{name}": value for name, value in winner.model_metrics.items()}


def _status(standing: Standing) -> str:
    if standing.winner:
        return "FAILED" if standing.winner.problem else "FINISHED"
    if standing.search.retired:
        return "KILLED"
    return "FAILED" if has_failed(standing) else "RUNNING"


def _members_in_brief(ensemble: Winner) -> str:
    members = ensemble.params["members"]
    return as_text(", ".join(f"{member['weight']:.0%} {member['algorithm']} #{member['trial']}" for member in members))
