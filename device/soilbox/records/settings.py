"""`[storage]`: how much room to keep on the card."""

from pydantic import Field

from soilbox.schema import Record


class StorageSettings(Record):
    low_mb: int = Field(default=1000, ge=0)
    reserve_mb: int = Field(default=100, ge=0)
