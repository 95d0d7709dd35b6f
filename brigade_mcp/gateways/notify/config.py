"""The notify gateway's settings. Only its operator writes them, so no member chooses an address."""

from dataclasses import dataclass
from pathlib import Path

from brigade_mcp.gateways.config_file import ConfigFile, shown_key
from brigade_mcp.gateways.notify.destination import Destination, UnusableUrl

_MOST_MINUTES = 7 * 24 * 60


@dataclass(frozen=True)
class Config:
    """How long mail may wait, and where each member is told."""

    wait_seconds: float
    web_url: str | None
    destinations: dict[str, list[Destination]]


def read_config(path: Path) -> Config:
    file = ConfigFile(path, keys=("minutes", "web_url", "members"))
    minutes = file.value("minutes", 10)
    if minutes is True or not (isinstance(minutes, int | float) and 0 < minutes <= _MOST_MINUTES):
        raise file.fault(f"`minutes` must be a number above 0, and at most {_MOST_MINUTES}.")
    members = file.table("members")
    if not members:
        raise file.fault('nobody is named. Under [members], write lines like bob = "ntfys://…".')
    return Config(
        wait_seconds=minutes * 60,
        web_url=file.url("web_url"),
        destinations={name: _destinations(file, name, urls) for name, urls in members.items()},
    )


def _destinations(file: ConfigFile, member: str, urls: object) -> list[Destination]:
    name = shown_key(member)
    if member not in name:
        raise file.fault(f"[members] has {name}. The member goes left of the =, and the URL right.")
    if isinstance(urls, str):
        urls = [urls]
    if not (isinstance(urls, list) and urls and all(isinstance(url, str) for url in urls)):
        raise file.fault(
            f"{name} needs a URL, or a list of them. Put a name with a dot in it in quotes."
        )
    destinations = []
    for number, url in enumerate(dict.fromkeys(urls), start=1):
        try:
            destinations.append(Destination(member, number, url))
        except UnusableUrl:
            raise file.fault(
                f"destination {number} of {name} is not one URL that Apprise can use. "
                "Check its scheme, and the parts that the service needs."
            ) from None
    return destinations
