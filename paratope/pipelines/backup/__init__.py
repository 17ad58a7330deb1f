"""A copy of a workspace's studies and data sets, in a folder or in S3. MLflow is left out, since `sync` rebuilds it.

datasets/                    as in the workspace
studies/NAME/manifest.json   the blocks that make up each of the study's files; written last, and in one step
studies/NAME/blocks/DIGEST   a piece of a file, compressed
"""

from paratope.pipelines.backup.restoring import restore
from paratope.pipelines.backup.saving import backed_up

__all__ = ["backed_up", "restore"]
