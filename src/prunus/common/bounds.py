"""The stated limits. Past one of them prunus refuses at once, before it runs out of memory."""

from prunus.common.messages import InputError

MAX_ROWS = 50_000_000
MAX_CLUSTER_ROWS = 2_000_000_000
MAX_COLUMNS = 20_000
MAX_CELLS = 400_000_000
MAX_TEXT_BYTES = 4 * 2**30  # of a text file that is read whole
MAX_LINE = 8 * 2**20  # characters
MAX_SHEET_CELLS = 50_000_000
MAX_SHEET_TEXT = 2**29  # bytes, with a shared text counted in each cell that shows it
MAX_LEVELS = 100_000
MAX_SEGMENTS = 1_000
MAX_OUTPUTS = 200
MAX_TIMES = 200  # in one export or scored file
MAX_PAGE_LEAVES = 400
MAX_CLASSES = 2_000
MAX_CLASS_CELLS = 100_000_000  # classes times the nodes that the tree could have
FEW_CLASSES = 20  # up to here the nodes take no more memory than a wide table does
MAX_LEVEL_CELLS = 20_000_000  # classes times the levels of one column
MAX_MAGNITUDE = 1e60  # of a numeric target: its fourth power must be finite
MAX_EM_COLUMNS = 500
MAX_MODEL_BYTES = 512 * 2**20
MAX_CASES, MAX_FORMULAS, MAX_SHEET_COLUMNS = 10_000, 1_000_000, 16_384  # of a workbook
MAX_EXPORT_VALUES = 2_000_000  # leaves times outputs


def default_depth(n_rows: int, grows_in_full: bool) -> int:
    """Return the depth at which growth stops if no `max_depth` is given.

    There has to be one, since peeling off a few rows a level takes quadratic time.
    """
    return max(1_000, 10_000_000 // max(n_rows, 1)) if grows_in_full else 100


def refuse_above(limit: int, count: int, what: str, remedy: str) -> None:
    if count > limit:
        raise InputError(f"{what}: {count:,} is above the limit of {limit:,}. {remedy}")
