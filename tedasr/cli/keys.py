"""Settings for the commands that have few, and so do without Hydra."""

from collections.abc import Sequence

from tedasr.errors import InputError


def read_keys(arguments: list[str], keys: Sequence[str]) -> dict[str, str]:
    settings = dict(argument.partition("=")[::2] for argument in arguments)
    for key, value in settings.items():
        if key not in keys or not value:
            remedy = f"Write KEY=VALUE, with the keys {', '.join(keys)}." if keys else "This command has none."
            raise InputError(f"'{key}' is no setting. {remedy}")
    return settings
