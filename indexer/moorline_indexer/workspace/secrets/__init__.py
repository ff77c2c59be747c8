"""Keep credentials out of all that is stored or sent: whole files by their name, and values in any text."""

from moorline_indexer.workspace.secrets.files import is_secret_file
from moorline_indexer.workspace.secrets.gate import mask_secrets

__all__ = ["is_secret_file", "mask_secrets"]
