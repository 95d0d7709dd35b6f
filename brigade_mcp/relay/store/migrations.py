"""The schema, as numbered migrations. A released migration is never edited: add the next one."""

from collections.abc import Mapping

from brigade_mcp.relay.store.base import DatabaseTx
from brigade_mcp.relay.store.schema import (
    m1_first_release,
    m2_reasons,
    m3_addresses,
    m4_channels,
    m5_files,
    m6_search,
    m7_tasks,
    m8_edits,
    m9_browsers,
    m10_read_marks,
    m11_gateways,
    m12_spreads,
)
from brigade_mcp.wire.errors import Conflict

# A script is split into statements at each semicolon, so its comments can hold none.
MIGRATIONS = [
    m1_first_release.SCRIPT,
    m2_reasons.SCRIPT,
    m3_addresses.SCRIPT,
    m4_channels.SCRIPT,
    m5_files.SCRIPT,
    m6_search.SCRIPT,
    m7_tasks.SCRIPT,
    m8_edits.SCRIPT,
    m9_browsers.SCRIPT,
    m10_read_marks.SCRIPT,
    m11_gateways.SCRIPT,
    m12_spreads.SCRIPT,
]


def schema_version(tx: DatabaseTx) -> int:
    """Refuse a database that this version cannot use. It only reads, so that one is untouched."""
    tables = tx.tables()
    if "schema_version" not in tables:
        if tables:
            raise Conflict(
                "That database holds tables that are not Brigade's. Give Brigade an empty one."
            )
        return 0
    version = tx.number("SELECT version FROM schema_version")
    if version > len(MIGRATIONS):
        raise Conflict(
            "That database was written by a newer Brigade "
            f"(schema {version}; this one knows {len(MIGRATIONS)}). "
            "It is untouched. Upgrade Brigade."
        )
    return version


def migrate(tx: DatabaseTx, types: Mapping[str, str]) -> None:
    """Run the migrations that the database lacks. `types` fills in the words in braces."""
    version = schema_version(tx)
    if version == 0:
        tx.run("CREATE TABLE schema_version (version INTEGER NOT NULL)")
        tx.run("INSERT INTO schema_version (version) VALUES (0)")
    for number, script in enumerate(MIGRATIONS[version:], start=version + 1):
        for statement in script.format_map(types).split(";"):
            tx.run(statement)
        tx.run("UPDATE schema_version SET version = ?", number)
