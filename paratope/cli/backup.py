"""`paratope restore`."""

from paratope.cli.common import Workspace, console
from paratope.workspace import DEFAULT_WORKSPACE


def restore(uri: str, /, *, workspace: Workspace = DEFAULT_WORKSPACE) -> None:
    """Bring back the studies and data sets that `run --backup` copied. No sound study is replaced.

    Parameters
    ----------
    uri
        The backup: a folder, or s3://BUCKET/PATH.
    """
    from paratope.pipelines import backup

    backup.restore(uri, workspace, console.print)
    console.print("`paratope run NAME` resumes a study, and `paratope sync` rebuilds MLflow.")
