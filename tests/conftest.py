import pytest

from facetstream.demo.run import prepare
from facetstream.recommender import Recommender
from facetstream.schemas.settings import Settings
from facetstream.sources.events import events_of, read_events
from tests import furniture
from tests.shops import briefly, trained

pytest_plugins = ["tests.kafka"]


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    return prepare(tmp_path_factory.mktemp("shop"), progress=lambda _: None)


@pytest.fixture(scope="session")
def shop(demo):
    """A simulated shop's files: `.catalog`, `.events` and `.test_events`."""
    return demo.files


@pytest.fixture(scope="session")
def model(demo):
    """The folder of a model trained on that shop. Copy it before changing it."""
    return demo.model


@pytest.fixture
def load(model):
    """A recommender of its own on that model, with these sections of settings."""
    return lambda **sections: Recommender.load(model, Settings(**sections))


@pytest.fixture(scope="session")
def furniture_model(tmp_path_factory):
    """The folder of a model that has learned every page."""
    folder = tmp_path_factory.mktemp("furniture") / "model"
    trained(folder, furniture.PRODUCTS, furniture.visits(1200), briefly(effort=0.3))
    return folder


@pytest.fixture(scope="session")
def later_events(shop):
    return events_of(read_events([shop.test_events]).frame)
