"""Running the daemon as a service of the user's: a module for each service manager."""

import sys

from cortex_client.setup.services.launchd import Launchd
from cortex_client.setup.services.service import Service
from cortex_client.setup.services.systemd import Systemd


def own(remove: bool = False) -> Service:
    return Service(Launchd() if sys.platform == "darwin" else Systemd(), remove)
