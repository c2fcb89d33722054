"""From encoded columns to a grown tree. `backend` says what each way of growing provides."""

from prunus.growing.exact import ExactBackend
from prunus.growing.few_levels import FewLevelsBackend
from prunus.growing.guided.backend import GuidedBackend
from prunus.growing.significance.backend import SignificanceBackend

# A fit in memory uses those that the options want. Later ones have to better the first.
BACKENDS = (SignificanceBackend, ExactBackend, FewLevelsBackend, GuidedBackend)
