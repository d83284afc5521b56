"""The job of the lesson that trains BPE."""

from tokviz.analysis.learn.training import Training, train
from tokviz.runtimes.pool.progress import report, report_count
from tokviz.views.core.view import View
from tokviz.views.learn.training import training_view


def trained(text: str, merges: int) -> tuple[Training, View]:
    report(None, "Counting pairs")
    training = train(text, merges, progress=lambda done: report_count("Merge", done, merges))
    return training, training_view(training)
