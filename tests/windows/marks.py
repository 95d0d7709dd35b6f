import pytest

from tests.windows.wine import PATIENCE_SECONDS

# Whichever test comes first also makes the prefix, and installs Brigade.
UNDER_WINE = [pytest.mark.wine, pytest.mark.slow, pytest.mark.timeout(PATIENCE_SECONDS)]
