import pytest

from tests.support.browser import browser, page  # noqa: F401


@pytest.fixture
def desk(shop):
    from tests.chat.desk import Desk

    return Desk(shop)
