"""What every use case works with."""

from typing import TYPE_CHECKING

from syncline.service.access import Access
from syncline.service.projects import Projects
from syncline.service.settings import Settings
from syncline.service.usage.meter import Meter
from syncline.service.usage.quotas import Quotas
from syncline.service.usage.traffic import Traffic
from syncline.store.forks import Store
from syncline.store.ports import Ports

if TYPE_CHECKING:
    from syncline.service.translate.providers import Provider


class Core:
    def __init__(self, ports: Ports, settings: Settings) -> None:
        self.ports = ports
        self.settings = settings
        self.store = Store(ports)
        self.projects = Projects(ports.table)
        self.access = Access(ports, settings, self.projects)
        self.meter = Meter(ports, self.projects, self.store)
        self.traffic = Traffic(ports)
        self.quotas = Quotas(ports.clock, settings, self.projects, self.meter)
        self.provider: Provider | None = None  # one that needs AWS; see `translate.start.provider_for`

    def now_ms(self) -> int:
        return int(self.ports.clock.time() * 1000)
