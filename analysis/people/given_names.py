"""Whether a word is somebody's given name, in any of the countries that Faker knows."""

import importlib
import pkgutil
from functools import cache


@cache
def _given_names() -> frozenset[str]:
    from faker.providers import person
    from faker.providers.address.en_US import Provider as Places

    names: set[str] = set()
    for locale in pkgutil.iter_modules(person.__path__):
        provider = importlib.import_module(f"{person.__name__}.{locale.name}").Provider
        for listed in (getattr(provider, key) for key in dir(provider) if key.startswith("first_") and "names" in key):
            names.update(
                name for name in (listed if isinstance(listed, tuple | list | dict) else ()) if isinstance(name, str)
            )
    # A list of places is no list of people, though each place is somebody's name somewhere.
    return frozenset(names - {*Places.states, *Places.countries})


def has_a_given_name(name: str) -> bool:
    return name.replace("-", " ").partition(" ")[0] in _given_names()
